import { expect, it, onTestFinished, vi } from 'vitest';
import { createClient } from '../../../libs/client/api.js';

it('ends the feed without a last wait when it is stopped from onRetry', async () => {
  // No timer fires, so a wait would last for ever.
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const client = createClient({ fetch: () => Promise.reject(new Error('down')) });
  const stop = new AbortController();
  const feed = client.follow({}, { signal: stop.signal, onRetry: () => stop.abort() });
  expect(await feed.next()).toEqual({ done: true, value: undefined });
});
