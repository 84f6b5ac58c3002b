import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { debianTool } from './debian.js';
import { freePort, LOOPBACK, scratchDirectory, startService } from './process.js';

/** A real Alertmanager with clustering off, which passes each alert and resolution on to `webhook`. */
export async function startAlertmanager(webhook: string) {
  const directory = scratchDirectory('alertmanager').path;
  const config = {
    route: { receiver: 'test', group_by: ['...'], group_wait: '1s', group_interval: '1s' },
    receivers: [{ name: 'test', webhook_configs: [{ url: webhook, send_resolved: true }] }],
  };
  const configFile = path.join(directory, 'alertmanager.yml');
  writeFileSync(configFile, JSON.stringify(config));
  const address = `${LOOPBACK}:${await freePort()}`;
  const url = `http://${address}`;
  // Debian's build would else take the machine's own configuration, which sends mail, and its storage.
  const files = [`--config.file=${configFile}`, `--storage.path=${directory}`];
  const service = await startService(
    await debianTool('prometheus-alertmanager'),
    [...files, `--web.listen-address=${address}`, '--cluster.listen-address='],
    {
      directory,
      isReady: async () => (await (await fetch(`${url}/api/v2/receivers`)).text()).trim() === '[{"name":"test"}]',
    },
  );
  return { ...service, url, firing: async () => (await (await fetch(`${url}/api/v2/alerts`)).json()) as any[] };
}
