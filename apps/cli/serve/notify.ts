// Turns --notify and --notify-config into targets. No message here quotes a URL, since it may hold a secret.
import { randomBytes } from 'node:crypto';
import { createReadStream, existsSync } from 'node:fs';
import path from 'node:path';
import { unescape } from 'node:querystring';
import { makeDirectory } from '../../../libs/db/embedded/layout.js';
import { messageOf, PodtrailError } from '../../../libs/domain/errors.js';
import { checkTogether, MAX_CONFIG_BYTES, type TargetConfig, targetsIn } from '../../../libs/domain/notice/config.js';
import { placed } from '../../../libs/domain/policy/parse.js';
import { writeWhole } from '../../../libs/evidence/files.js';
import { documentsOf, wholeText } from '../../../libs/kube/handwritten.js';
import { proxyFor } from '../../../libs/kube/watch/proxy.js';
import type { Target } from '../../projector/notify/options.js';
import { dataOf } from '../options.js';
import type { ServeFlags } from './flags.js';

const KEY_BYTES = { least: 24, made: 32 };
const ALERTS_PATH = '/api/v2/alerts';

export interface NotifyConfig {
  targets: Target[];
  /** The file of the secret that podtrail made, if a target is signed with that. */
  ownSecretFile?: string;
}

const refusal = (message: string): PodtrailError => new PodtrailError('BAD_INPUT', message);

async function textIn(file: string): Promise<string> {
  try {
    return await wholeText(createReadStream(file), MAX_CONFIG_BYTES, `It may hold ${MAX_CONFIG_BYTES} bytes.`);
  } catch (error) {
    if (error instanceof PodtrailError) throw error;
    // The path is left out: it may be a URL that was put under the wrong key.
    throw refusal(`It cannot be read: ${(error as NodeJS.ErrnoException).code}. Check the path.`);
  }
}

async function within<T>(place: string, read: () => T | Promise<T>): Promise<T> {
  try {
    return await read();
  } catch (error) {
    throw placed(place, error);
  }
}

/** The parser quotes what it stumbles on. */
function quietDocumentsOf(text: string): unknown[] {
  try {
    return documentsOf(text);
  } catch (error) {
    throw refusal(messageOf(error).replace(/\S*:\/\/\S*/g, '(a URL)'));
  }
}

async function configsIn(file: string): Promise<TargetConfig[]> {
  const beside = (name?: string): string | undefined => name && path.resolve(path.dirname(file), name);
  return targetsIn(quietDocumentsOf(await textIn(file))).map((target) => ({
    ...target,
    urlFile: beside(target.urlFile),
    secretFile: beside(target.secretFile),
    tokenFile: beside(target.tokenFile),
  }));
}

function urlOf(text: string): URL {
  if (/^https?:\/\/\S+$/i.test(text) && URL.canParse(text)) return new URL(text);
  throw refusal('Its URL is not valid. Give one that begins with http:// or https://, and has no spaces.');
}

function keyOf(secret: string): Buffer {
  const encoded = secret.trim().replace(/^whsec_/, '');
  const key = Buffer.from(encoded, 'base64');
  if (key.toString('base64') === encoded && key.length >= KEY_BYTES.least) return key;
  throw refusal(
    `A secret is whsec_ and at least ${KEY_BYTES.least} bytes in base64. Make one with: echo whsec_$(openssl rand -base64 32)`,
  );
}

async function ownKey(file: string): Promise<Buffer> {
  try {
    makeDirectory(path.dirname(file));
    if (!existsSync(file)) await writeWhole(file, `whsec_${randomBytes(KEY_BYTES.made).toString('base64')}\n`, 'keep');
  } catch (error) {
    throw new PodtrailError(
      'BAD_INPUT',
      `Cannot write ${file}, the secret that signs alerts. Give one in PODTRAIL_NOTIFY_SECRET.`,
      { cause: error },
    );
  }
  return within(file, async () => keyOf(await textIn(file)));
}

async function bearerIn(file: string): Promise<string> {
  const token = (await textIn(file)).trim();
  if (/^[!-~]+$/.test(token)) return `Bearer ${token}`;
  throw refusal('It must hold a token and nothing else.');
}

async function targetOf(config: TargetConfig): Promise<Target> {
  const { name, type, routes, urlFile, secretFile, tokenFile } = config;
  const url = urlOf((config.url ?? (await within('urlFile', () => textIn(urlFile!)))).trim());
  const login = (url.username || url.password) && unescape(`${url.username}:${url.password}`);
  if (login && tokenFile) throw refusal('It has both a password in its URL and a tokenFile. Keep one.');
  url.username = url.password = '';
  if (type === 'alertmanager') url.pathname = url.pathname.replace(/(\/api\/v[12]\/alerts)?\/?$/, ALERTS_PATH);
  const basic = login ? `Basic ${Buffer.from(login).toString('base64')}` : undefined;
  return {
    name,
    type,
    routes,
    url,
    proxy: proxyFor(url, process.env)?.href,
    authorization: tokenFile ? await within('tokenFile', () => bearerIn(tokenFile)) : basic,
    key: secretFile ? await within('secretFile', async () => keyOf(await textIn(secretFile))) : undefined,
  };
}

async function givenKey({ notifySecret, notifySecretFile }: ServeFlags): Promise<Buffer | undefined> {
  if (notifySecretFile) return within('--notify-secret-file', async () => keyOf(await textIn(notifySecretFile)));
  return notifySecret === undefined ? undefined : within('--notify-secret', () => keyOf(notifySecret));
}

export async function notifyOf(flags: ServeFlags): Promise<NotifyConfig> {
  const { notify = [], notifyConfig: file } = flags;
  const configs = notify.map((url, index): TargetConfig => ({
    name: index ? `notify-${index + 1}` : 'notify',
    type: 'webhook',
    url,
    routes: [{}],
  }));
  if (file !== undefined)
    configs.push(...(await within(/^https?:/.test(file) ? '--notify-config' : file, () => configsIn(file))));
  checkTogether(configs);
  const targets: Target[] = [];
  for (const [index, config] of configs.entries())
    targets.push(
      await within(index < notify.length ? '--notify' : `${file}: target ${config.name}`, () => targetOf(config)),
    );
  const given = await givenKey(flags);
  const unsigned = targets.filter(({ type, key }) => type === 'webhook' && !key);
  const ownSecretFile = !given && unsigned.length > 0 ? path.join(dataOf(flags), 'notify.secret') : undefined;
  const key = ownSecretFile ? await ownKey(ownSecretFile) : given;
  for (const target of unsigned) target.key = key;
  return { targets, ownSecretFile };
}
