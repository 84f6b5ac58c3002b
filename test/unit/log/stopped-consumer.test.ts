import { createRequire } from 'node:module';
import { expect, it } from 'vitest';
import '../../../libs/log/client.js';

const Runner = createRequire(import.meta.url)('kafkajs/src/consumer/runner');

it('ends the fetchers that kafkajs makes after its consumer was stopped', async () => {
  let turns = 0;
  const getNodeIds = () => {
    if (++turns > 100) throw new Error('The fetchers spin.');
    return ['1', '2'];
  };
  const logger = { namespace: () => logger, debug: () => undefined };
  const stopped = new Runner({ logger, consumerGroup: { getNodeIds }, concurrency: 1 });
  await expect(stopped.fetchManager.start()).resolves.toBeUndefined();
});
