import { z } from 'zod';
import type { IncidentList } from '../../domain/story/responses.js';
import { ALL_RESOURCES, scopeOf } from '../coverage.js';
import * as param from '../parameters.js';
import { defineQuery } from '../query.js';

const MAX_INCIDENTS = 30;

export const incidentsQuery = defineQuery({
  name: 'incidents',
  path: '/incidents',
  summary: 'Waits and disruptions, grouped by their cause, worst first',
  parameters: {
    ...param.window,
    namespace: param.namespace,
    limit: z.int().min(1).max(MAX_INCIDENTS).describe(`How many to tell; ${MAX_INCIDENTS} by default.`).optional(),
  },
  async handler({ sql, access }, query): Promise<IncidentList> {
    const scope = await scopeOf(sql, access, query);
    return { items: [], more: false, coverage: scope.coverage({ ...query, resources: ALL_RESOURCES }) };
  },
});
