import { describe, expect, it } from 'vitest';
import { addressOf } from '../../../libs/db/address.js';

describe("a database's URL", () => {
  const ways = (query: string, environment = {}) =>
    addressOf(`postgres://db/app?${query}`, environment)
      .protections.map(({ ssl, lack }) => {
        const checks = ssl && ssl.rejectUnauthorized !== false && (ssl.checkServerIdentity ? 'ca' : 'full');
        return `${ssl ? checks || 'any' : 'plain'}${lack ? '!' : ''}`;
      })
      .join(' ');
  const root = `sslrootcert=${import.meta.filename}`;

  it.each([
    ['', 'plain full any!'],
    [root, 'full'],
    ['ssl=true', 'full'],
    ['sslmode=disable', 'plain'],
    ['sslmode=prefer', 'full any! plain!'],
    ['sslmode=require', 'full any!'],
    [`sslmode=require&${root}`, 'full ca!'],
    ['sslmode=require&sslrootcert=system', 'full'],
    ['sslmode=require&uselibpqcompat=true', 'full any'],
    ['sslmode=verify-ca', 'full'],
    [`sslmode=verify-full&${root}`, 'full'],
    ['sslmode=verify-full&host=/run/postgresql', 'plain'],
  ])('with "%s" is tried as: %s, where ! warns', (query, expected) => expect(ways(query)).toBe(expected));

  it('outranks the environment', () => {
    expect([ways('', { PGSSLMODE: 'verify-full' }), ways('sslmode=disable', { PGSSLMODE: 'require' })]).toEqual([
      'full',
      'plain',
    ]);
  });

  it.each([
    ['postgres://app:pw@db:6432/app', 'db:6432/app', 'db:6432/app'],
    ['postgresql://a@b:p@w@db/app', 'db/app', 'db:5432/app'],
    ['postgres://app@/app?host=/dir', '/dir/app', ':5432/app'],
    ['postgres://app@:5433/app', 'named/app', ':5433/app'],
    ['postgres:///app', 'named/app', ':5432/app'],
  ])('%s leads to %s', (url, label, place) => {
    expect(addressOf(url, { PGHOST: 'named' })).toMatchObject({ label, place });
  });

  it.each([
    ['mysql://db/app', /must look like/],
    ['host=db dbname=app', /must look like/],
    ['postgres://db/app?sslmode=verify', /no sslmode "verify"/],
    ['postgres://db/app?sslrootcert=missing.pem', /sslrootcert.*missing.pem/],
  ])('%s is refused', (url, message) => expect(() => addressOf(url)).toThrow(message));
});
