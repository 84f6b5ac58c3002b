import { z } from 'zod';

const names = z.array(z.string());

/** The part of a kubeconfig's user that says whom to act as. The library reads only `as`. */
const IMPERSONATION = z.object({
  as: z.string().nullish(),
  'as-uid': z.string().nullish(),
  'as-groups': names.nullish(),
  'as-user-extra': z.record(z.string(), names).nullish(),
});

/** Node sends each character of a header as one byte, and the API server reads UTF-8. */
const asBytes = (text: string): string => Buffer.from(text).toString('latin1');

/** The API server lowers a header's name before it unescapes it, so capitals are escaped too. */
const escaped = (key: string): string =>
  asBytes(key).replace(/[^a-z0-9._~-]/g, (byte) => `%${byte.charCodeAt(0).toString(16).padStart(2, '0')}`);

/** Throws what is wrong with them, as the end of a sentence about the user. */
export function impersonationHeaders(user: unknown): Record<string, string[]> {
  const { data, error } = IMPERSONATION.safeParse(user ?? {});
  if (!data) throw new Error(`has a bad "${String(error.issues[0]?.path[0])}" (${error.issues[0]?.message})`);
  const asked: [string, string[]][] = [
    ['User', data.as ? [data.as] : []],
    ['Uid', data['as-uid'] ? [data['as-uid']] : []],
    ['Group', data['as-groups'] ?? []],
    ...Object.entries(data['as-user-extra'] ?? {}).map(([key, values]): [string, string[]] => [
      `Extra-${escaped(key)}`,
      values,
    ]),
  ];
  const given = asked.filter(([, values]) => values.length > 0);
  if (given.length > 0 && !data.as) throw new Error('has "as-uid", "as-groups" or "as-user-extra" without "as"');
  return Object.fromEntries(given.map(([name, values]) => [`Impersonate-${name}`, values.map(asBytes)]));
}
