import { z } from 'zod';
import { text } from '../../../libs/queries/parameters.js';

const MAX_NAME_LENGTH = 253;

const cluster = text(
  "The cluster to record it under; needed if that is not clear from the server's own or the store's only one.",
)
  .max(MAX_NAME_LENGTH)
  .optional();

export const auditParameters = z.strictObject({
  cluster,
  // client-go adds this to every delivery.
  timeout: text("The API server's own time limit. Ignored.").optional(),
});

export const importParameters = z.strictObject({
  cluster,
  sourceCluster: text('The cluster to take from a log that holds several.').optional(),
  name: text("The file's name, kept as the source of its observations.").optional(),
});
