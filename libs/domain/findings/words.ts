import type { Entry } from '../entry.js';

export const spell = (seconds: number): string => (seconds % 60 === 0 ? `${seconds / 60}m` : `${seconds}s`);

export const fullName = ({ namespace, name }: { namespace: string; name: string }): string => `${namespace}/${name}`;

export function byWhom({ actor }: Pick<Entry, 'actor'>): string {
  const who = actor?.user ?? actor?.manager;
  if (actor?.impersonatedBy) return ` by ${actor.impersonatedBy}, acting as ${who}`;
  return who ? ` by ${who}` : '';
}
