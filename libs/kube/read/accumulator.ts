import type { FileCounts } from '../../domain/imports.js';
import { recordedTimes } from '../../domain/clocks.js';
import { UNDATED } from '../../domain/coverage/model.js';
import { PodtrailError } from '../../domain/errors.js';
import type { Observation, Seen, Envelope } from '../../domain/observation.js';
import type { Printed } from '../../domain/printed/model.js';
import { instant, later, type Instant, type Timestamp } from '../../domain/time.js';
import type { SourceFilter } from '../audit/source.js';
import { MAX_LEADING_PROBLEMS, MAX_PROBLEMS } from '../limits.js';
import { ScrubbedUids } from './scrubbed.js';
import type { Problem } from './sink.js';
import { Stretch } from './stretch.js';

export interface Batch {
  envelopes: Envelope[];
  problems: Problem[];
  /** In the last batch of an archive. */
  files?: FileCounts;
}

export interface ReadOptions {
  cluster: string;
  seen: Seen;
  sources?: SourceFilter;
  uids?: ScrubbedUids;
  /** Gathers what a description or a table of Events says. Without it they are refused: they must never be stored. */
  printed?: Printed[];
}

/** Ends the reading. The accumulator already holds the problem that says so. */
export class TooDamaged extends Error {}

/** The input is of no form that podtrail reads. */
export class UnknownForm extends PodtrailError {}

/** The same, where the message already says what the input is. */
export class NamedForm extends UnknownForm {}

/** Gathers what one file yields: its observations, its problems, and the stretch of time that it tells of. */
export class ImportAccumulator {
  /** The time of the newest audit entry, whether or not anything of it is kept. */
  lastAudited?: Instant;
  readonly stretch = new Stretch();
  private batch: Batch = { envelopes: [], problems: [] };
  private recognised = false;
  private problemCount = 0;
  private readonly uids: ScrubbedUids;

  /** `expected` names the forms that the input should have. */
  constructor(
    readonly options: ReadOptions,
    private readonly expected: string,
  ) {
    this.uids = options.uids ?? new ScrubbedUids();
  }

  /** The input is of a known form, so from here on whatever cannot be read is damage. */
  recognise(resource?: string): void {
    this.recognised = true;
    if (resource) this.stretch.resources.add(resource);
  }

  noteAudited(time: Timestamp | undefined): void {
    this.recognise('audit');
    if (time) this.lastAudited = later(instant(time), this.lastAudited ?? UNDATED);
  }

  add(observation: Observation): void {
    const { seen } = this.options;
    this.batch.envelopes.push({ observation: seen.via === 'file' ? this.uids.apart(observation) : observation, seen });
    for (const at of recordedTimes(observation, seen.at).controlPlane) this.stretch.reach(at);
  }

  problem(line: number, message: string): void {
    const { problems } = this.batch;
    const last = problems.at(-1);
    if (last?.line !== line || last.message !== message) problems.push({ line, message });
    if (problems.length > MAX_LEADING_PROBLEMS) this.requireKnownForm();
    if (++this.problemCount < MAX_PROBLEMS) return;
    problems.push({ line, message: `${MAX_PROBLEMS} records are damaged, so the rest was not read. Save it again.` });
    throw new TooDamaged();
  }

  /** Takes what came so far for the words around a paste. False if there were records in it. */
  startOver(): boolean {
    if (!this.recognised) this.batch.problems = [];
    return !this.recognised;
  }

  requireKnownForm(): void {
    const [first] = this.batch.problems;
    if (this.recognised || !first) return;
    throw new UnknownForm('BAD_INPUT', `This is not ${this.expected}. Line ${first.line}: ${first.message}`);
  }

  /** What has gathered since the last call, if anything. */
  *take(): Generator<Batch> {
    const { batch } = this;
    if (!this.recognised || batch.envelopes.length + batch.problems.length === 0) return;
    this.batch = { envelopes: [], problems: [] };
    yield batch;
  }
}
