import { execFile } from 'node:child_process';
import path from 'node:path';
import { parseArgs, promisify } from 'node:util';
import { playStories, QUEUE_PLANE } from '../../slow/queues/play.js';
import { KUEUE, type QueueSystem, VOLCANO } from '../../slow/queues/systems.js';
import { startControlPlane, type ControlPlane, type ControlPlaneOptions } from '../services/control-plane.js';
import { installKubectl } from '../services/tools.js';
import { playPodStories, STORY_USERS } from '../stories/index.js';
import { DEMO_USERS, playDemo } from './demo.js';
import { record, save, WATCHED, type Files, type Watched } from './tape.js';

// `npm run record` makes every recording again on a real control plane; `npm run record -- pods` makes one.

async function dump(plane: ControlPlane, format: string): Promise<string> {
  const kubectl = await installKubectl();
  const args = [
    '--kubeconfig',
    plane.kubeconfig,
    '--cache-dir',
    plane.directory,
    'get',
    'pods,nodes,events',
    '-A',
    '-o',
    format,
  ];
  return (await promisify(execFile)(kubectl, args, { env: {}, maxBuffer: Infinity })).stdout;
}

interface Recording {
  folder: string;
  options: ControlPlaneOptions;
  make(plane: ControlPlane): Promise<Files>;
}

const DEMO_KINDS = (Object.keys(WATCHED) as Watched[]).filter((name) => name !== 'core-events');

const recordingOf = (system: QueueSystem): Recording => ({
  folder: `test/fixtures/recordings/${system.name}`,
  options: { ...QUEUE_PLANE, auditLog: false },
  async make(plane) {
    const { pending, stop } = await system.start(plane);
    return playStories(plane, system, { pending }).finally(stop);
  },
});

const RECORDINGS: Record<string, Recording> = {
  pods: {
    folder: 'test/fixtures/recordings/pods',
    options: { users: STORY_USERS },
    make: (plane) =>
      record(plane, ['pods', 'nodes', 'events', 'core-events'], async () => ({
        'expected.json': JSON.stringify(await playPodStories(plane.kube), null, 2),
        'kubectl-dump.json': await dump(plane, 'json'),
        'kubectl-dump.yaml': await dump(plane, 'yaml'),
      })),
  },
  kueue: recordingOf(KUEUE),
  volcano: recordingOf(VOLCANO),
  demo: {
    folder: 'apps/cli/demo',
    options: { users: DEMO_USERS, controllers: true, auditPolicy: path.resolve('deploy/audit-policy.yaml') },
    make: (plane) => record(plane, DEMO_KINDS, () => playDemo(plane)),
  },
};

const { positionals } = parseArgs({ allowPositionals: true });
for (const name of positionals.length > 0 ? positionals : Object.keys(RECORDINGS)) {
  if (!Object.hasOwn(RECORDINGS, name))
    throw new Error(`There is no recording ${name}. Name one of: ${Object.keys(RECORDINGS)}.`);
  const { folder, options, make } = RECORDINGS[name];
  const plane = await startControlPlane({ auditLog: true, ...options });
  try {
    save(folder, await make(plane));
  } finally {
    await plane.stop();
  }
}
