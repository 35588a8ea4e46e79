import type { ComponentChildren, VNode } from 'preact';
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { formatNumber } from '../i18n/format.js';
import { messages } from '../i18n/index.js';

export const PAGE_SIZE = 25;
const MAX_REASON_LENGTH = 500;

interface ButtonProps {
  variant?: 'primary' | 'danger';
  disabled?: boolean;
  onPress: () => void;
  children: ComponentChildren;
}

/** Ignores the second click of a double click, which may land on a button that has replaced the first. */
export function Button({ variant, disabled, onPress, children }: ButtonProps): VNode {
  return (
    <button
      type="button"
      class={variant}
      disabled={disabled}
      onClick={({ detail }) => detail < 2 && onPress()}
    >
      {children}
    </button>
  );
}

interface DialogProps {
  title: string;
  confirmLabel: string;
  variant: 'primary' | 'danger';
  /** The person must tick a checkbox or type a reason, which no stray click does. */
  requirement: { type: 'checkbox' | 'text'; label: string };
  onConfirm: (reason: string) => void;
  onClose: () => void;
  children?: ComponentChildren;
}

export function ConfirmDialog({
  title,
  confirmLabel,
  variant,
  requirement,
  onConfirm,
  onClose,
  children,
}: DialogProps): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const [value, setValue] = useState('');
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const submitForm = (event: Event): void => {
    event.preventDefault();
    if (!value || !dialog.current?.open) return;
    dialog.current.close();
    onConfirm(value);
  };
  return (
    <dialog ref={dialog} aria-labelledby={titleId} onClose={onClose}>
      <form class="stack" onSubmit={submitForm}>
        <h2 id={titleId}>{title}</h2>
        {children}
        {requirement.type === 'text' ? (
          <label>
            {requirement.label}
            <input
              maxLength={MAX_REASON_LENGTH}
              onInput={({ currentTarget }) => setValue(currentTarget.value.trim())}
            />
          </label>
        ) : (
          <label class="checkbox">
            <input
              type="checkbox"
              onChange={({ currentTarget }) => setValue(currentTarget.checked ? 'on' : '')}
            />
            {requirement.label}
          </label>
        )}
        <div class="actions">
          <Button onPress={() => dialog.current?.close()}>{messages.common.back}</Button>
          <button
            class={variant}
            disabled={!value}
            onClick={(event) => event.detail > 1 && event.preventDefault()}
          >
            {confirmLabel}
          </button>
        </div>
      </form>
    </dialog>
  );
}

export function Pager({
  offset,
  total,
  pageSize = PAGE_SIZE,
  onChange,
}: {
  offset: number;
  total: number;
  pageSize?: number;
  onChange: (offset: number) => void;
}): VNode | null {
  if (offset === 0 && total <= pageSize) return null;
  const end = Math.min(offset + pageSize, total);
  return (
    <div class="pager">
      <button disabled={offset === 0} onClick={() => onChange(Math.max(0, offset - pageSize))}>
        {messages.common.previous}
      </button>
      <span>{messages.common.range(formatNumber(offset + 1), formatNumber(end), formatNumber(total))}</span>
      <button disabled={end >= total} onClick={() => onChange(end)}>
        {messages.common.next}
      </button>
    </div>
  );
}

export function Tabs<Value extends string>({
  options,
  value,
  onChange,
}: {
  options: [Value, string][];
  value: Value;
  onChange: (value: Value) => void;
}): VNode {
  return (
    <div class="tabs">
      {options.map(([option, label]) => (
        <button key={option} aria-pressed={option === value} onClick={() => onChange(option)}>
          {label}
        </button>
      ))}
    </div>
  );
}
