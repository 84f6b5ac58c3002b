import { metrics } from '@opentelemetry/api';
import { getBooleanFromEnv } from '@opentelemetry/core';
import { PrometheusExporter, PrometheusSerializer } from '@opentelemetry/exporter-prometheus';
import { envDetector, resourceFromAttributes } from '@opentelemetry/resources';
import { MeterProvider } from '@opentelemetry/sdk-metrics';
import { NodeSDK } from '@opentelemetry/sdk-node';

export interface TelemetryOptions {
  version: string;
  /** Where to send traces, as OTLP over HTTP. Without it none are recorded. */
  tracesUrl?: string;
}

export interface Telemetry {
  /** In Prometheus' text format. */
  metrics: () => Promise<string>;
  /** Sends the spans that are still held. */
  close(): Promise<void>;
}

/** Call it before anything asks for a meter: one that was got earlier stays inert. */
export async function startTelemetry({ version, tracesUrl }: TelemetryOptions): Promise<Telemetry> {
  const reader = new PrometheusExporter({ preventServerStart: true });
  const resource = resourceFromAttributes({ 'service.name': 'podtrail', 'service.version': version });
  const serializer = new PrometheusSerializer(undefined, false, undefined, false, true);
  const scrape = async (): Promise<string> => serializer.serialize((await reader.collect()).resourceMetrics);
  // Platforms set it for every Pod, so that nothing is sent. /metrics sends nothing, and the alerts rest on it.
  if (getBooleanFromEnv('OTEL_SDK_DISABLED')) {
    const provider = new MeterProvider({ resource, readers: [reader] });
    metrics.setGlobalMeterProvider(provider);
    return { metrics: scrape, close: () => provider.shutdown() };
  }
  // Every list is given, even if empty, so that the SDK never falls back on a default exporter or a cloud detector.
  const sdk = new NodeSDK({
    resource,
    resourceDetectors: [envDetector],
    metricReaders: [reader],
    logRecordProcessors: [],
    // The default one hooks every promise, and only traces need it. The SDK takes null for none, though its type does not.
    contextManager: tracesUrl ? undefined : (null as never),
    spanProcessors: tracesUrl ? [(await import('./tracing.js')).instrument(tracesUrl)] : [],
  });
  sdk.start();
  return {
    metrics: scrape,
    // An endpoint that is down must not turn a clean stop into a failure.
    close: () => sdk.shutdown().catch(() => undefined),
  };
}
