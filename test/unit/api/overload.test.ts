import { setMaxListeners } from 'node:events';
import { Readable } from 'node:stream';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import {
  HEAVY_WAIT_MS,
  HeavyQuestions,
  MAX_HEAVY_QUESTIONS,
  MAX_WAITING_HEAVY_QUESTIONS,
} from '../../../apps/api/heavy-questions.js';
import { Deliveries } from '../../../apps/api/uploads/deliveries.js';

describe('heavy questions', () => {
  /** Each runs until its entry in `ends` is called. */
  function crowd() {
    vi.useFakeTimers();
    onTestFinished(() => void vi.useRealTimers());
    const [heavy, ends, outcomes] = [new HeavyQuestions(), [] as (() => void)[], [] as unknown[]];
    const ask = (count: number, name = 'report', signal?: AbortSignal) => {
      for (let each = 0; each < count; each++) {
        heavy
          .run(name, () => new Promise<void>((resolve) => ends.push(resolve)), signal)
          .catch((error) => outcomes.push(error.status ?? error));
      }
      return vi.advanceTimersByTimeAsync(0);
    };
    return { ask, ends, outcomes };
  }

  it('run a few at a time, hand their place on, and are refused after a wait', async () => {
    const { ask, ends, outcomes } = crowd();
    await ask(MAX_HEAVY_QUESTIONS + 2);
    expect(ends).toHaveLength(MAX_HEAVY_QUESTIONS);
    ends.shift()!();
    await vi.advanceTimersByTimeAsync(HEAVY_WAIT_MS);
    expect([ends.length, outcomes]).toEqual([MAX_HEAVY_QUESTIONS, [429]]);
    for (const end of ends.splice(0)) end();
    await ask(0);
    await ask(MAX_HEAVY_QUESTIONS + 1);
    expect(ends).toHaveLength(MAX_HEAVY_QUESTIONS);
  });

  it('hold up no light one, and leave the line when their caller goes', async () => {
    const { ask, ends, outcomes } = crowd();
    const hangUp = new AbortController();
    setMaxListeners(0, hangUp.signal);
    await ask(MAX_HEAVY_QUESTIONS + MAX_WAITING_HEAVY_QUESTIONS + 1, 'report', hangUp.signal);
    await ask(1, 'pods');
    expect([ends.length, outcomes.splice(0)]).toEqual([MAX_HEAVY_QUESTIONS + 1, [429]]);
    hangUp.abort('gone');
    await ask(1);
    expect(outcomes).toEqual(Array(MAX_WAITING_HEAVY_QUESTIONS).fill('gone'));
  });
});

describe('audit deliveries', () => {
  const bodyOf = (...sizes: number[]) => Readable.from(sizes.map((size) => Buffer.alloc(size)));
  const lengthOf = async (whole: Buffer) => whole.length;

  it('share their room whether or not they state a length, and give it back however they end', async () => {
    const deliveries = new Deliveries(10);
    const failing = deliveries.hold(bodyOf(3, 3), 6, async () => {
      for (const declared of [5, 0]) {
        const refused = bodyOf(2, 2, 1);
        await expect(deliveries.hold(refused, declared, lengthOf)).rejects.toMatchObject({ status: 429 });
        expect(refused.readableEnded).toBe(true);
      }
      expect(await deliveries.hold(bodyOf(2, 2), 0, lengthOf)).toBe(4);
      throw new Error('not stored');
    });
    await expect(failing).rejects.toThrow('not stored');
    expect(await deliveries.hold(bodyOf(10), 10, lengthOf)).toBe(10);
  });
});
