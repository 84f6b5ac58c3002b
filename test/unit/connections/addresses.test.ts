import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { describe, expect, it, onTestFinished } from 'vitest';
import { addressOf } from '../../../libs/db/address.js';
import { connectServer } from '../../../libs/db/server.js';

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
    ['sslmode=prefer&uselibpqcompat=true', 'full any plain!'],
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

it('warns that the password went unprotected, even if the server then refused it', async () => {
  const message = (type: string, body: string): Buffer =>
    Buffer.from(`${type}\0\0\0${String.fromCharCode(body.length + 4)}${body}`);
  const SSL_REQUEST_BYTES = 8;
  const server = createServer((socket) =>
    socket
      .on('error', () => undefined)
      .on('data', (bytes: Buffer) => {
        if (bytes.includes('hunter2')) socket.end(message('E', 'SFATAL\0C28P01\0Mwrong password\0\0'));
        else socket.write(bytes.length === SSL_REQUEST_BYTES ? 'N' : message('R', '\0\0\0\x03'));
      }),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const url = `postgres://app:hunter2@127.0.0.1:${(server.address() as AddressInfo).port}/app?sslmode=prefer`;
  const warnings: string[] = [];
  await expect(connectServer(url, { onWarning: (text) => warnings.push(text) })).rejects.toThrow(/wrong password/);
  expect(warnings).toEqual([expect.stringMatching(/is not encrypted: The server does not support SSL/)]);
});
