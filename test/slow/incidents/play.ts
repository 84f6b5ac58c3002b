import path from 'node:path';
import { DemoCluster, DEPLOYER } from '../../stack/recorder/demo-cluster.js';
import { type Files, record, WATCHED, type Watched } from '../../stack/recorder/tape.js';
import { type ControlPlane, startControlPlane } from '../../stack/services/control-plane.js';
import { ONCALL } from '../../stack/stories/story.js';
import { NODE_PLAYS } from './nodes.js';
import { ROOM_PLAYS } from './room.js';
import { type Play, Scene, SECONDS } from './scene.js';
import { SPEC_PLAYS } from './specs.js';

export const PLAYS: Record<string, Play> = { ...NODE_PLAYS, ...ROOM_PLAYS, ...SPEC_PLAYS };
const kindsBut = (unwanted: Watched) => (Object.keys(WATCHED) as Watched[]).filter((name) => name !== unwanted);

/** What `kubectl get -A -o json` prints. */
async function dump({ kube }: ControlPlane): Promise<string> {
  const lists = await Promise.all(kindsBut('events').map((name) => kube.get(WATCHED[name])));
  const items = lists.flatMap(({ apiVersion, kind, items }) =>
    items.map((item: object) => ({ apiVersion, kind: kind.replace(/List$/, ''), ...item })),
  );
  const list = { apiVersion: 'v1', kind: 'List', items };
  return JSON.stringify(list, (key, value) => (key === 'managedFields' ? undefined : value));
}

async function playAll(plane: ControlPlane): Promise<Files> {
  for (const name of Object.keys(PLAYS)) await plane.kube.createNamespace(name);
  const demo = new DemoCluster(plane.kube);
  try {
    const [dumped] = await Promise.all([
      demo.at(SECONDS.dump).then(() => dump(plane)),
      demo.at(SECONDS.over),
      ...Object.entries(PLAYS).map(([name, { play }]) => play(new Scene(demo, name))),
    ]);
    return { 'dump.json': dumped };
  } finally {
    await demo.kubelets.stop();
  }
}

/** Plays every incident at once beside the real controllers: the watches, the audit log, and a dump from the midst. */
export async function recordIncidents(): Promise<Files> {
  const plane = await startControlPlane({
    users: { [ONCALL]: ['system:masters'], [DEPLOYER]: ['system:masters'] },
    controllers: { args: ['--node-monitor-period=1s', '--node-monitor-grace-period=15s', '--node-eviction-rate=10'] },
    auditLog: true,
    auditPolicy: path.resolve('deploy/audit-policy.yaml'),
  });
  try {
    return await record(plane, kindsBut('core-events'), () => playAll(plane));
  } finally {
    await plane.stop();
  }
}
