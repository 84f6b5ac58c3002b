import { describe } from 'vitest';
import { checkStories } from './queues/checks.js';
import { useLivePlay } from './queues/live.js';
import { VOLCANO } from './queues/systems.js';

describe('beside the real Volcano', () => checkStories(VOLCANO, useLivePlay(VOLCANO)));
