import { compact } from 'es-toolkit';
import type { CountryCode, PhoneNumber } from 'libphonenumber-js/min';

export interface Phone {
  /** The digits that every notation of this number ends with. */
  suffix: string;
  /** The logins of a client who registered with this number. */
  logins: string[];
  matchesNumber(storedPhone: string): boolean;
}

const PHONE = /^(?:\(?\+)?[\d\s().\p{Pd}]+$/u;
const INTERNATIONAL_PREFIX = /^\D*(?:\+|00)/;
/** Without the country code and the trunk prefix, as in Ukraine or France. */
const MIN_DIGITS = 9;
const MAX_DIGITS = 17;
const SUFFIX_DIGITS = 7;
/** Applies when neither number has a country code, so that `8900…` equals `900…`. */
const FALLBACK_COUNTRY: CountryCode = 'RU';

/** A number without a country code is compared in the numbering plan of the other number's country. */
export async function parsePhone(text: string): Promise<Phone | undefined> {
  const digits = extractDigits(text);
  if (!PHONE.test(text) || digits.length < MIN_DIGITS || digits.length > MAX_DIGITS) return undefined;
  // Loaded on first use, which keeps its metadata out of start-up.
  const { parsePhoneNumberFromString } = await import('libphonenumber-js/min');

  const parseNumber = (phone: string, defaultCountry?: CountryCode): PhoneNumber | undefined =>
    parsePhoneNumberFromString(
      INTERNATIONAL_PREFIX.test(phone) || !defaultCountry
        ? `+${extractDigits(phone).replace(/^00/, '')}`
        : extractDigits(phone),
      defaultCountry,
    );
  const listInterpretations = (phone: string): PhoneNumber[] =>
    compact([parseNumber(phone), parseNumber(phone, FALLBACK_COUNTRY)]).filter(
      (parsed) => INTERNATIONAL_PREFIX.test(phone) || parsed.isValid(),
    );
  const isNotationOf = (notation: string, phone: string): boolean =>
    listInterpretations(phone).some(
      (parsed) =>
        parseNumber(notation, parsed.country ?? parsed.getPossibleCountries()[0])?.number === parsed.number,
    );

  return {
    suffix: digits.slice(-SUFFIX_DIGITS),
    logins: listInterpretations(text).flatMap(({ number }) => [number, number.slice(1)]),
    matchesNumber: (storedPhone) =>
      extractDigits(storedPhone).replace(/^0+/, '') === digits.replace(/^0+/, '') ||
      isNotationOf(storedPhone, text) ||
      isNotationOf(text, storedPhone),
  };
}

function extractDigits(text: string): string {
  return text.replace(/\D/g, '');
}
