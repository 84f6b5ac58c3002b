import { metrics, trace } from '@opentelemetry/api';
import { PrometheusExporter, PrometheusSerializer } from '@opentelemetry/exporter-prometheus';
import { MeterProvider } from '@opentelemetry/sdk-metrics';
import { node } from '@opentelemetry/sdk-node';
import { expect, it, onTestFinished, vi } from 'vitest';
import { startTelemetry } from '../../../libs/telemetry/sdk.js';
import { MemoryLog, startCollector } from '../../support/collector.js';
import { frame, pod, startFakeApi } from './fake-api.js';

it('still serves its metrics under OTEL_SDK_DISABLED', async () => {
  vi.stubEnv('OTEL_SDK_DISABLED', 'true');
  metrics.disable();
  const telemetry = await startTelemetry({ version: '1' });
  onTestFinished(() => {
    vi.unstubAllEnvs();
    metrics.disable();
    return telemetry.close();
  });
  metrics.getMeter('podtrail').createCounter('podtrail_things').add(3);
  expect(await telemetry.metrics()).toMatch(/^podtrail_things_total\S* 3$/m);
});

it('counts by resource, and appends each batch inside a trace of its own', async () => {
  const reader = new PrometheusExporter({ preventServerStart: true });
  metrics.setGlobalMeterProvider(new MeterProvider({ readers: [reader] }));
  new node.NodeTracerProvider().register();
  const traces: (string | undefined)[] = [];
  class TracedLog extends MemoryLog {
    override append(...batch: Parameters<MemoryLog['append']>) {
      traces.push(trace.getActiveSpan()?.spanContext().traceId);
      return super.append(...batch);
    }
  }
  const [api, log] = [await startFakeApi(), new TracedLog()];
  api.watches.push((response) => {
    api.rv = 12;
    response.end(frame('ADDED', pod('a', 11)) + frame('MODIFIED', pod('a', 12)));
  });
  await startCollector(api.kubeconfig, log);
  await log.first('pod');

  const text = new PrometheusSerializer().serialize((await reader.collect()).resourceMetrics);
  expect(text).toMatch(/^podtrail_watch_messages_total\{cluster="test",resource="pods".*\} 2$/m);
  expect(text).toMatch(/^podtrail_collected_observations_total\{cluster="test",resource="pods".*\} 1$/m);
  expect(new Set(traces.filter(Boolean)).size).toBe(log.batches.length);
});
