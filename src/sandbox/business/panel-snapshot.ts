import type { PanelState, PanelUser, UserView } from '../remna/panel-state.js';

/** The panel's response for a user at construction time. It is serialised lazily to save memory. */
export class PanelSnapshot {
  readonly #panel: PanelState;
  readonly #user: PanelUser;

  constructor(panel: PanelState, user: PanelUser) {
    this.#panel = panel;
    this.#user = { ...user };
  }

  toJSON(): { response: UserView } {
    return { response: this.#panel.renderUser(this.#user) };
  }
}
