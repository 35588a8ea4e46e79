import type { Random } from './random.js';

export interface Person {
  login: string;
  fullName: string;
  email?: string;
  phone?: string;
  telegramId?: number;
  telegramName?: string;
}

type Name = readonly [written: string, latin: string];
type Names = readonly [Name, ...Name[]];

// prettier-ignore
const NAME_SETS: readonly [{ given: Names; family: Names }, ...{ given: Names; family: Names }[]] = [
  {
    given: [['Алексей', 'alexey'], ['Дмитрий', 'dmitry'], ['Иван', 'ivan'], ['Максим', 'maxim'], ['Пётр', 'petr'], ['Сергей', 'sergey'], ['Тимур', 'timur']],
    family: [['Волков', 'volkov'], ['Зайцев', 'zaitsev'], ['Ковалёв', 'kovalev'], ['Орлов', 'orlov'], ['Смирнов', 'smirnov'], ['Фомин', 'fomin']],
  },
  {
    given: [['Алёна', 'alena'], ['Вера', 'vera'], ['Дарья', 'daria'], ['Елена', 'elena'], ['Мария', 'maria'], ['Ольга', 'olga'], ['Софья', 'sofia']],
    family: [['Белова', 'belova'], ['Громова', 'gromova'], ['Лебедева', 'lebedeva'], ['Новикова', 'novikova'], ['Соколова', 'sokolova'], ['Титова', 'titova']],
  },
  {
    given: [['Alex', 'alex'], ['Clara', 'clara'], ['Daniel', 'daniel'], ['Emma', 'emma'], ['Kate', 'kate'], ['Leo', 'leo'], ['Nick', 'nick']],
    family: [['Brooks', 'brooks'], ['Carter', 'carter'], ['Hale', 'hale'], ['Marsh', 'marsh'], ['Reed', 'reed'], ['Stone', 'stone']],
  },
];

const MAIL_DOMAINS = ['example.com', 'example.org', 'example.net'] as const;
const PHONE_FORMATS = ['+7$1$2$3$4', '8$1$2$3$4', '+7 ($1) $2-$3-$4', '8 $1 $2 $3 $4', '7$1$2$3$4'] as const;

/** `serial` keeps the login, address, phone and Telegram id of every person unique. */
export function generatePerson(random: Random, serial: number): Person {
  const names = random.pickItem(NAME_SETS);
  const [given, givenLatin] = random.pickItem(names.given);
  const [family, familyLatin] = random.pickItem(names.family);
  const fullName = `${given} ${family}`;
  const email = `${givenLatin}.${familyLatin}${serial}@${random.pickItem(MAIL_DOMAINS)}`;
  const phone = random.generateBoolean(0.3) ? generatePhone(random, serial) : undefined;
  if (random.generateBoolean(0.35)) return { login: email, fullName, email, phone };

  const telegramId = 200_000_000 + serial * 7919;
  return {
    login: `@${telegramId}`,
    fullName,
    email: random.generateBoolean(0.25) ? email : undefined,
    phone,
    telegramId,
    telegramName: random.generateBoolean(0.8) ? `${givenLatin}_${familyLatin}${serial}` : undefined,
  };
}

/** Generates a person with every identifier except a phone number. */
export function generateSearchablePerson(random: Random, serial: number): Person {
  const { fullName } = generatePerson(random, serial);
  const telegramId = 200_000_000 + serial * 7919;
  const handle = `customer${serial}`;
  return {
    login: `@${telegramId}`,
    fullName,
    email: `${handle}@example.com`,
    telegramId,
    telegramName: `${handle}_tg`,
  };
}

function generatePhone(random: Random, serial: number): string {
  const digits = String(9_100_000_000 + serial * 4091);
  return digits.replace(/(\d{3})(\d{3})(\d\d)(\d\d)/, random.pickItem(PHONE_FORMATS));
}
