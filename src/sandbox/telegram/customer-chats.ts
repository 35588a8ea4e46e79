import { toObject } from '../shm/json.js';
import type { ShmState } from '../shm/shm-state.js';

/** SHM stores a chat id when a client starts the bot. The clients are read again only for an id that is not known. */
export function createCustomerChatLookup(shm: ShmState): (chatId: number) => boolean {
  let chatIds = new Set<number>();
  return (chatId) => {
    if (!chatIds.has(chatId))
      chatIds = new Set(
        shm.clients.listRows().map(({ settings }) => Number(toObject(settings?.telegram)?.chat_id)),
      );
    return chatId > 0 && chatIds.has(chatId);
  };
}
