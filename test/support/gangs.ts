import fc from 'fast-check';
import { groupBy } from '../../libs/domain/collections.js';
import { DEFAULT_FINDING_LIMITS } from '../../libs/domain/finding.js';
import { fitReportsOf } from '../../libs/domain/group/fits.js';
import { type FoldContext, foldGroup } from '../../libs/domain/group/fold.js';
import { jobsIn } from '../../libs/domain/group/jobs.js';
import { objectKindOf } from '../../libs/domain/group/resources.js';
import { sourcesUnder } from '../../libs/domain/group/sources.js';
import type { GroupVersion, Observation, PodVersion, Recorded } from '../../libs/domain/observation.js';
import { foldPod } from '../../libs/domain/pod/fold.js';
import { subjectOf } from '../../libs/domain/subject.js';
import { at, NO_CPU, recorded, second, unschedulable } from './builders.js';

/** Writes a cluster's history step by step, with one run of resourceVersions. A step takes a second. */
export class Script {
  readonly records: Recorded[] = [];
  seconds = 0;
  private rv = 100;
  private readonly objects = new Map<string, any>();

  constructor(
    readonly cluster = 'default',
    public link: Pick<GroupVersion, 'system' | 'name'> = { system: 'native', name: 'train' },
    public namespace = 'ml',
  ) {}

  wait(seconds: number) {
    this.seconds += seconds;
    return this;
  }

  note(fields: object) {
    this.records.push(recorded({ v: 1, cluster: this.cluster, ...fields } as Observation));
    return this;
  }

  /** Makes the object, or changes it. */
  write(type: string, name: string, fields: object) {
    const key = `${type}/${this.namespace}/${name}`;
    const made = { type, namespace: this.namespace, name, uid: `${name}-${this.rv}`, created: second(this.seconds) };
    const version = { ...(this.objects.get(key) ?? made), ...fields, rv: String(this.rv++) };
    if (version.removed) this.objects.delete(key);
    else this.objects.set(key, version);
    return this.note(version).wait(1);
  }

  current(type: string, name: string) {
    return this.objects.get(`${type}/${this.namespace}/${name}`);
  }

  group(fields: Partial<GroupVersion> = {}) {
    const writers = { latest: { manager: 'test', at: second(this.seconds) } };
    return this.write('group', this.link.name, { system: this.link.system, writers, ...fields });
  }

  removeGroup() {
    return this.write('group', this.link.name, { removed: true });
  }

  /** `names` holds one letter for each Pod. */
  pods(names: Iterable<string>, fields: (now: string) => Partial<PodVersion>) {
    for (const name of names) this.write('pod', name, fields(second(this.seconds)));
    return this;
  }

  join(names: Iterable<string>, fields: Partial<PodVersion> = {}) {
    return this.pods(names, () => ({ groups: [this.link], requests: { cpu: 2, 'nvidia.com/gpu': 8 }, ...fields }));
  }

  refuse(names: Iterable<string>, message = NO_CPU) {
    return this.pods(names, () => ({ scheduled: unschedulable(message, this.seconds) }));
  }

  bind(names: Iterable<string>) {
    return this.pods(names, (at) => ({ node: 'node-a', scheduled: { status: 'True', at } }));
  }

  start(names: Iterable<string>) {
    return this.pods(names, (startedAt) => ({ phase: 'Running', startedAt }));
  }

  finish(names: Iterable<string>, phase = 'Succeeded') {
    return this.pods(names, (finishedAt) => ({ phase, finishedAt }));
  }

  disrupt(names: Iterable<string>, reason = 'PreemptionByScheduler') {
    return this.pods(names, (at) => ({ disruption: { status: 'True', reason, at } }));
  }

  remove(names: Iterable<string>) {
    return this.pods(names, (deadline) => ({ deletion: { deadline, grace: 0 }, removed: true }));
  }

  running(names: string, minCount = names.length) {
    return this.group({ minCount }).join(names).bind(names).start(names);
  }

  event(type: 'pod' | 'group', name: string, reason: string, message: string, fields: object = {}) {
    const { namespace, uid, rv } = this.current(type, name);
    const { group: apiGroup, kind } = objectKindOf(this.link.system, false);
    const regarding = { ...(type === 'pod' ? { kind: 'Pod' } : { apiGroup, kind }), namespace, name, uid, rv };
    const firstAt = at(this.seconds);
    return this.note({
      type: 'event',
      uid: `e${this.records.length}`,
      regarding,
      reason,
      message,
      firstAt,
      ...fields,
    }).wait(1);
  }

  /** Says that everything was watched until now. */
  mark() {
    const spans = ['pods', 'events', 'nodes'].map((resource) => ({
      resource,
      state: 'Watched',
      from: at(-60),
      to: at(this.seconds),
    }));
    return this.note({ type: 'mark', at: at(this.seconds), spans });
  }
}

/** Folds records that all concern one object name. */
export function foldAll(records: readonly Recorded[], context: Partial<FoldContext> = {}) {
  const subjects = groupBy(records, ({ observation }) => subjectOf(observation).uid);
  const members = [...subjects].flatMap(([uid, own]) => {
    const fold = uid ? foldPod(own as never) : null;
    return fold ? fold.pod.groups.map((link) => ({ ...fold, link, fitReports: fitReportsOf(own) })) : [];
  });
  const jobCourses = new Map(jobsIn(records).flatMap(({ uid, course }) => (course ? [[uid, course] as const] : [])));
  const defaults = {
    objectsSeen: true,
    jobDeadlines: new Map(),
    jobCourses,
    queues: new Map(),
    vanished: new Map(),
    limits: () => DEFAULT_FINDING_LIMITS,
  };
  return sourcesUnder(subjects.get(undefined) ?? [], members).map((each) =>
    foldGroup(each, { ...defaults, ...context })!,
  );
}

/** Each as `State`, `State/Reason` and, past the first generation, with `#2`. */
export function statesOf({ entries }: { entries: readonly any[] }): string[] {
  return entries
    .filter(({ kind }) => kind === 'StateChanged')
    .map(
      ({ state, reason, generation }) =>
        `${state}${reason ? `/${reason}` : ''}${generation > 1 ? `#${generation}` : ''}`,
    );
}

export const anySteps = fc.array(fc.tuple(fc.nat(13), fc.constantFrom('a', 'b', 'c'), fc.nat(3)), {
  minLength: 10,
  maxLength: 45,
  size: 'max',
});

/** Plays those of `anySteps` that a cluster would allow. */
export function play(script: Script, steps: readonly (readonly [number, string, number])[]): Script {
  const { name: group } = script.link;
  for (const [action, letter, number] of steps) {
    const name = `${group}-${letter}`;
    const pod = script.current('pod', name);
    const object = script.current('group', group);
    if (action === 0)
      script.group({ minCount: number, admission: ([undefined, 'Admitted', 'Quota', 'Admitted'] as const)[number] });
    else if (action === 1 && object) script.removeGroup();
    else if (action === 1) script.group({ minCount: 2 });
    else if (action === 2) script.wait([-1, 30, 400, 2000][number]!);
    else if (action === 3 && object) script.event('group', group, 'Unschedulable', 'queue resource quota insufficient');
    else if (!pod) script.join([name]);
    else if (action === 4 || pod.finishedAt) script.remove([name]);
    else if (!pod.node) {
      if (action < 7) script.refuse([name]);
      else if (action === 7) script.event('pod', name, 'TriggeredScaleUp', 'pod triggered scale-up');
      else script.bind([name]);
    } else if (action < 7) script.disrupt([name]);
    else if (!pod.phase) script.start([name]);
    else if (action > 10) script.finish([name], number ? 'Succeeded' : 'Failed');
  }
  return script;
}
