import { plural } from '../../../libs/domain/text.js';
import type { BackendFlags } from '../options.js';
import { inZone } from '../ask/text.js';
import { withBackend } from '../backend.js';
import { print } from '../terminal.js';

export interface SetAsideFlags extends BackendFlags {
  output?: 'json';
}

export interface DismissFlags extends SetAsideFlags {
  reason: string;
}

export async function runSetAsideList(flags: SetAsideFlags): Promise<void> {
  const list = await withBackend(flags, (admin) => admin.setAside({}));
  if (flags.output === 'json') return print(JSON.stringify(list, null, 2));
  const lines = list.items.map(
    ({ id, at, source, partition, offset, cause, text }) =>
      `${id}  ${inZone(at)}  ${source}, partition ${partition}, offset ${offset}\n  ${cause}\n  ${text.replaceAll('\n', '\\n')}`,
  );
  if (list.total > lines.length) lines.push(`... and ${list.total - lines.length} more.`);
  print(lines.join('\n') || 'No message is set aside.');
}

export function runDismiss(ids: readonly string[], flags: DismissFlags): Promise<void> {
  return withBackend(flags, async (admin) => {
    for (const id of new Set(ids)) {
      const dismissal = await admin.dismiss({ id, reason: flags.reason });
      const gap = dismissal.leavesGap ? ' It told of an object, so answers about its time keep an Erased gap.' : '';
      const told = `Dismissed ${id}: ${plural(dismissal.messages, 'message')}.${gap}`;
      print(flags.output === 'json' ? JSON.stringify(dismissal) : told);
    }
  });
}
