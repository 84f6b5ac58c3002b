import { describe } from 'vitest';
import { checkKueueWaits, checkStories } from './queues/checks.js';
import { useLivePlay } from './queues/live.js';
import { KUEUE } from './queues/systems.js';

describe('beside the real Kueue', () => {
  const played = useLivePlay(KUEUE);
  checkStories(KUEUE, played);
  checkKueueWaits(played);
});
