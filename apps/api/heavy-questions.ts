import { HttpException } from '@nestjs/common';
import type { Queries } from './queries/store.js';

export const MAX_HEAVY_QUESTIONS = 4;
export const MAX_WAITING_HEAVY_QUESTIONS = 64;
export const HEAVY_WAIT_MS = 5000;

/** These read every Pod or group of a window, however little they answer. */
const HEAVY: ReadonlySet<string> = new Set<keyof Queries>([
  'report',
  'overview',
  'incidents',
  'waitStats',
  'nominationStats',
  'usageStats',
  'groupStats',
  'rollout',
  'check',
  'attest',
  'exportBundle',
]);

const tooMany = (): HttpException =>
  new HttpException('Too many reports, statistics and checks are being worked out. Try again in a moment.', 429);

/** Lets a few run at once. The others wait a little, since one page asks several, and are then refused. */
export class HeavyQuestions {
  private running = 0;
  /** In the order in which they came. */
  private readonly waiting = new Set<() => void>();

  async run<T>(name: string, work: () => Promise<T>, hungUp?: AbortSignal): Promise<T> {
    if (!HEAVY.has(name)) return work();
    if (this.running < MAX_HEAVY_QUESTIONS) this.running += 1;
    else await this.turn(hungUp);
    try {
      return await work();
    } finally {
      const [next] = this.waiting;
      if (next) next();
      else this.running -= 1;
    }
  }

  private turn(hungUp: AbortSignal | undefined): Promise<void> {
    hungUp?.throwIfAborted();
    if (this.waiting.size >= MAX_WAITING_HEAVY_QUESTIONS) throw tooMany();
    return new Promise((resolve, reject) => {
      const leave = (refusal?: Error): void => {
        this.waiting.delete(leave);
        clearTimeout(patience);
        hungUp?.removeEventListener('abort', onHangUp);
        if (refusal) reject(refusal);
        else resolve();
      };
      const onHangUp = (): void => leave(hungUp?.reason as Error);
      const patience = setTimeout(() => leave(tooMany()), HEAVY_WAIT_MS);
      hungUp?.addEventListener('abort', onHangUp);
      this.waiting.add(leave);
    });
  }
}
