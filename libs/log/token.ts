import { exec } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { promisify } from 'node:util';
import type { Mechanism } from 'kafkajs';
import { LRUCache } from 'lru-cache';
import { messageOf } from '../domain/errors.js';

/** Where a token for SASL OAUTHBEARER comes from: a file that something else renews, or a shell command that prints one. */
export type TokenSource = { file: string } | { command: string };

const MAX_TOKEN_BYTES = 64 * 1024;
const COMMAND_TIMEOUT_MS = 15_000;
/** Long enough for the connections of one start to share a token, and short enough that it has not run out. */
const REUSE_MS = 5000;
const LENGTH_BYTES = 4;

async function printedBy(command: string): Promise<string> {
  const running = promisify(exec)(command, { timeout: COMMAND_TIMEOUT_MS, maxBuffer: MAX_TOKEN_BYTES });
  running.child.stdin?.end();
  try {
    return (await running).stdout;
  } catch (error) {
    // Its own message repeats the command, which may hold a secret.
    const { killed, code, stderr = '' } = error as { killed?: boolean; code?: unknown; stderr?: string };
    const cause = killed ? `it gave no answer in ${COMMAND_TIMEOUT_MS / 1000} s` : stderr.trim().slice(-500);
    throw new Error(cause || `it ended with ${String(code)}`, { cause: error });
  }
}

export async function readToken(source: TokenSource): Promise<string> {
  const flag = 'file' in source ? '--kafka-token-file' : '--kafka-token-command';
  try {
    const token = (await ('file' in source ? readFile(source.file, 'utf8') : printedBy(source.command))).trim();
    if (token.length > MAX_TOKEN_BYTES || !/^[\x21-\x7e]+$/.test(token))
      throw new Error(`it must be one word of ASCII, of at most ${MAX_TOKEN_BYTES} bytes`);
    return token;
  } catch (error) {
    throw new Error(`${flag} gave no token: ${messageOf(error)}`, { cause: error });
  }
}

/** kafkajs has one, but it takes a broker's refusal for success, and the next request then fails for no stated reason. */
export function oauthBearer(source: TokenSource): Mechanism {
  const tokens = new LRUCache<'token', string>({ max: 1, ttl: REUSE_MS, fetchMethod: () => readToken(source) });
  return {
    mechanism: 'oauthbearer',
    authenticationProvider: ({ saslAuthenticate }) => ({
      async authenticate() {
        // RFC 7628. A broker that accepts the token answers with nothing.
        const greeting = Buffer.from(`n,,\x01auth=Bearer ${await tokens.forceFetch('token')}\x01\x01`);
        const length = Buffer.alloc(LENGTH_BYTES);
        length.writeInt32BE(greeting.length);
        const refusal = await saslAuthenticate({
          request: { encode: () => Buffer.concat([length, greeting]) },
          response: { decode: (bytes) => bytes.subarray(LENGTH_BYTES), parse: (bytes) => bytes.toString() },
        });
        if (refusal) throw new Error(`SASL OAUTHBEARER: the broker refused the token: ${refusal.slice(0, 500)}`);
      },
    }),
  };
}
