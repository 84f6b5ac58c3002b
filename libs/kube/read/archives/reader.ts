import { PodtrailError } from '../../../domain/errors.js';
import type { FileCounts } from '../../../domain/imports.js';
import { plural } from '../../../domain/text.js';
import { MAX_ARCHIVE_DEPTH, MAX_LEADING_PROBLEMS, MAX_MEMBERS, MAX_PROBLEMS } from '../../limits.js';
import type { Batch } from '../accumulator.js';
import { BrokenStream, EXPANDS_TOO_FAR, headText, peek, unpacked } from '../bytes.js';
import { HEAD_BYTES, marksOf, type Reading, readPlain } from '../file.js';
import { HELM_CHART, isUnopenable, MANIFEST, nameAtSight, nameOfText, SAVE_A_DUMP } from '../refused.js';
import type { Problem } from '../sink.js';
import type { Stretch } from '../stretch.js';
import { isContainerLog, joinSnapshots, typeByPlace } from './layouts.js';
import { type Container, containerOf, type Member } from './member.js';
import { sifted } from './sift.js';
import { tarMembers } from './tar.js';
import { zipMembers } from './zip.js';

const MAX_UNOPENED_NAMED = 3;
const MAX_PATH_LENGTH = 1024;
const TOO_DEEP = `This archive is more than ${MAX_ARCHIVE_DEPTH} archives deep, the limit. Unpack it first.`;
const TOO_MANY = `There are more than ${MAX_MEMBERS} files and folders, the limit, so the rest was not read. Import a part at a time.`;
const TOO_DAMAGED = `${MAX_PROBLEMS} records are damaged, so the rest was not read. Save it again.`;

/** Reads the Kubernetes files in an archive, and in the archives within it. Nothing is written anywhere. */
export class ArchiveReader {
  private readonly counts: FileCounts = { read: 0, passedOver: 0, unopened: [] };
  private readonly files: { path: string; stretch: Stretch }[] = [];
  private members = 0;
  private problems = 0;
  /** Those of the latest batch that had any. */
  private recent: Problem[] = [];
  /** What the archive is, or else one of its files, for when it has nothing to read. */
  private known?: string;
  private example?: string;

  constructor(private readonly reading: Reading) {}

  /** `onDisk` is the archive's own path, if it has one. */
  async *read(container: Container, bytes: AsyncIterable<Uint8Array>, onDisk?: string): AsyncGenerator<Batch, void> {
    // Until something has been read, a fault may be all that there is to say.
    const held: Batch[] = [];
    for await (const batch of this.archive(container, bytes, '', 1, onDisk)) {
      held.push(batch);
      if (this.counts.read > 0 || batch.envelopes.length > 0 || held.length > MAX_LEADING_PROBLEMS)
        yield* held.splice(0);
    }
    const { limitPassed } = this;
    if (limitPassed) held.push(...this.problem('', limitPassed));
    if (this.counts.read === 0)
      throw this.refusal(limitPassed ? { line: 0, message: limitPassed } : held[0]?.problems[0]);
    yield* held;
    this.reading.sources.requireMatch();
    yield { ...marksOf(joinSnapshots(this.files), this.reading), files: this.counts };
  }

  private get limitPassed(): string | undefined {
    if (this.reading.expansion.excessive) return EXPANDS_TOO_FAR;
    if (this.problems >= MAX_PROBLEMS) return TOO_DAMAGED;
    return this.members > MAX_MEMBERS ? TOO_MANY : undefined;
  }

  private refusal(problem: Problem | undefined): PodtrailError {
    const { known, example, counts } = this;
    const files = plural(counts.passedOver, 'file');
    const message = problem
      ? [problem.file, problem.message].filter(Boolean).join(': ')
      : (known ?? `It has ${files}, and no Kubernetes objects or audit log. ${example ?? SAVE_A_DUMP}`);
    return new PodtrailError('BAD_INPUT', message);
  }

  /** A break is met by the file that it is in, and again by each archive around that. It is told once. */
  private *problem(path: string, message: string): Generator<Batch, void> {
    if (this.recent.some((told) => told.message === message && (told.file ?? '').startsWith(path))) return;
    yield this.placed({ envelopes: [], problems: [{ line: 0, message }] }, path);
  }

  private placed({ envelopes, problems }: Batch, file: string): Batch {
    const placed = file ? problems.map((problem) => ({ file, ...problem })) : problems;
    this.problems += placed.length;
    if (placed.length > 0) this.recent = placed;
    return { envelopes, problems: placed };
  }

  private async *archive(
    container: Container,
    bytes: AsyncIterable<Uint8Array>,
    path: string,
    depth: number,
    onDisk?: string,
  ): AsyncGenerator<Batch, void> {
    if (depth > MAX_ARCHIVE_DEPTH) return yield* this.problem(path, TOO_DEEP);
    const members = container === 'tar' ? tarMembers(bytes) : zipMembers(bytes, this.reading.expansion, onDisk);
    try {
      for await (const { name, content } of members) {
        this.members++;
        const own = name
          .replace(/^(?:\.?\/)+/, '')
          .replaceAll('\n', '\\n')
          .slice(-MAX_PATH_LENGTH);
        if (content && !this.limitPassed) yield* this.member(path ? `${path}/${own}` : own, content, depth);
        if (this.limitPassed) return;
      }
    } catch (error) {
      if (!(error instanceof BrokenStream)) throw error;
      yield* this.problem(path, error.message);
    }
  }

  private async *member(path: string, open: Required<Member>['content'], depth: number): AsyncGenerator<Batch, void> {
    if (isContainerLog(path)) return this.passOver(path);
    const content = unpacked(open(), this.reading.expansion);
    try {
      const { head, broken, all } = await peek(content, HEAD_BYTES);
      // Nothing shows what it is, so it may be what was wanted.
      if (broken && head.length === 0) return yield* this.problem(path, broken.message);
      const container = containerOf(head);
      if (container) return yield* this.archive(container, all, path, depth + 1);
      if (isUnopenable(head) && this.counts.unopened.length < MAX_UNOPENED_NAMED) this.counts.unopened.push(path);
      const text = await headText(head);
      const unusable = nameAtSight(head, text);
      if (unusable) return this.passOver(path, unusable);
      const printedBefore = this.reading.printed?.length;
      const batches = sifted(readPlain(all, this.reading, typeByPlace(path)), text);
      let next = await batches.next();
      for (; !next.done; next = await batches.next()) yield this.placed(next.value, path);
      if (!next.value && this.reading.printed?.length === printedBefore) return this.passOver(path, undefined, text);
      this.counts.read++;
      if (next.value) this.files.push({ path, stretch: next.value });
    } finally {
      await content.return(undefined);
    }
  }

  private passOver(path: string, what?: string, text = ''): void {
    this.counts.passedOver++;
    if (this.counts.read > 0) return;
    if (/^(?:[^/]+\/)?Chart\.yaml$/.test(path)) this.known = `This is ${HELM_CHART}`;
    if (path === '[Content_Types].xml' || path === 'mimetype')
      this.known = `This is a word processor's or a spreadsheet's document. ${SAVE_A_DUMP}`;
    const isManifest = /\.ya?ml$/.test(path) && /^apiVersion: /m.test(text) && /^metadata:/m.test(text);
    const name = this.example ? undefined : (what ?? (isManifest ? MANIFEST : nameOfText(text)));
    if (name) this.example = `${path} is ${name}`;
  }
}
