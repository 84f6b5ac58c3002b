import type { Truth } from './scene.js';

type State = NonNullable<Truth['states']>[number];

export const waits = (reason: string, generation = 1): State => ({ state: 'WaitingCapacity', reason, generation });
export const runs = (generation = 1): State => ({ state: 'Running', generation });
export const succeeds = (generation = 1): State => ({ state: 'Succeeded', generation });
export const fails = (reason: string, generation = 1): State => ({ state: 'Failed', reason, generation });
export const cancelled = (reason: string, generation = 1): State => ({ state: 'Cancelled', reason, generation });

/** It goes through these states and stays in the last. It never runs or ends in a way that is not among them. */
export function life(states: State[], { group, ...more }: Truth = {}): Truth {
  const never = ['Running', 'Succeeded', 'Failed', 'Cancelled'].filter((name) =>
    states.every(({ state }) => state !== name),
  );
  return { group: { ...states.at(-1), ...group }, states, never, ...more };
}

export const RUNS = life([runs()]);
export const COMPLETES = life([runs(), succeeds()]);
