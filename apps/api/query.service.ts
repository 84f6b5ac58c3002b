import { HttpException, Inject, Injectable } from '@nestjs/common';
import { metrics, SpanStatusCode, trace } from '@opentelemetry/api';
import { PodtrailError } from '../../libs/domain/errors.js';
import type { Visit } from './access/caller.js';
import { AccessRecorder } from './access/recorder.js';
import { HeavyQuestions } from './heavy-questions.js';
import { QUERIES } from './options.js';
import type { Values } from './parse.js';
import type { AnyQuery, Queries } from './queries/store.js';

const BUCKETS_SECONDS = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30];

function outcomeOf(error: unknown): string {
  if (error instanceof PodtrailError) return error.code;
  return error instanceof HttpException && error.getStatus() === 429 ? 'TOO_MANY' : 'FAILED';
}

/** Runs queries for REST and GraphQL alike: logged, traced, timed and, if they are heavy, a few at a time. */
@Injectable()
export class QueryService {
  private readonly heavy = new HeavyQuestions();
  private readonly tracer = trace.getTracer('podtrail');
  private readonly duration = metrics.getMeter('podtrail').createHistogram('podtrail_query_duration_seconds', {
    description: 'How long a question took to answer.',
    advice: { explicitBucketBoundaries: BUCKETS_SECONDS },
  });

  constructor(
    @Inject(QUERIES) private readonly queries: Queries,
    @Inject(AccessRecorder) private readonly recorder: AccessRecorder,
  ) {}

  ask(query: AnyQuery, visit: Visit, params: Values, isExport = query.isExport): Promise<Values> {
    return this.logged(query.name, visit, params, () => this.run(query, visit, params), isExport);
  }

  async logged<T>(name: string, visit: Visit, params: Values, work: () => Promise<T>, isExport = false): Promise<T> {
    if (isExport) await this.recorder.admittedDurably('export', name, visit, params);
    // A read's record is written while its response is worked out.
    const recorded = isExport ? undefined : this.recorder.admitted('read', name, visit, params);
    try {
      return await work();
    } catch (error) {
      if (error instanceof PodtrailError && error.code === 'FORBIDDEN')
        this.recorder.refused(name, visit.caller.user, visit.address, error);
      throw error;
    } finally {
      await recorded;
    }
  }

  /** A later page of a stream, which was logged when it began. */
  async askAgain(query: AnyQuery, visit: Visit, params: Values): Promise<Values> {
    visit.caller = await visit.renew();
    return this.run(query, visit, params);
  }

  /** Anyone may read /metrics, so neither a parameter nor a caller's name becomes a label. */
  measure<T>(name: string, work: () => Promise<T>, hungUp?: AbortSignal): Promise<T> {
    return this.tracer.startActiveSpan(`query ${name}`, async (span) => {
      const start = performance.now();
      let outcome = 'OK';
      try {
        return await this.heavy.run(name, work, hungUp);
      } catch (error) {
        outcome = hungUp?.aborted ? 'CANCELLED' : outcomeOf(error);
        span.setStatus({ code: SpanStatusCode.ERROR, message: outcome });
        throw error;
      } finally {
        this.duration.record((performance.now() - start) / 1000, { question: name, outcome });
        span.end();
      }
    });
  }

  private run({ name }: AnyQuery, { caller, hungUp }: Visit, params: Values): Promise<Values> {
    const answer = async (): Promise<Values> => {
      // The access log holds everything that was asked before it was.
      if (name === 'accessLog') await this.recorder.flush();
      return (await this.queries[name](caller.access, params as never, hungUp)) as unknown as Values;
    };
    return this.measure(name, answer, hungUp);
  }
}
