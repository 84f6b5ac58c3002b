import { spawnSync } from 'node:child_process';
import { expect, it } from 'vitest';
import { heapFlags } from '../../../apps/cli/heap.js';

const MIB = 2 ** 20;

it('stops the young generation from growing once it is large enough', () => {
  expect(heapFlags(16 * MIB, '')).toContain('--semi-space-growth-factor=2');
  expect(heapFlags(32 * MIB, '')).toContain('--semi-space-growth-factor=1');
});

it("leaves alone what the user's own options set", () => {
  expect(heapFlags(0, '--max-old-space-size=4096')).toEqual(['--semi-space-growth-factor=2']);
  expect(heapFlags(0, '--max_semi_space_size=64')).toEqual(['--heap-growing-percent=50']);
});

it('names only flags that this V8 knows', () => {
  expect(spawnSync(process.execPath, [...heapFlags(0, ''), '-e', ''], { encoding: 'utf8' })).toMatchObject({
    status: 0,
    stderr: '',
  });
});
