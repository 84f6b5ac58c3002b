import type { FastifyRequest } from 'fastify';
import { PodtrailError } from '../../../libs/domain/errors.js';

/** The connection must outlive a reader that gives up, or the refusal could not be sent. */
export const bodyOf = ({ raw }: FastifyRequest): AsyncIterable<Buffer> => raw.iterator({ destroyOnReturn: false });

/** `refusal` is the message for one that is longer. */
export async function wholeBody(request: FastifyRequest, maxBytes: number, refusal: string): Promise<Buffer> {
  const checkSize = (size: number): void => {
    if (size > maxBytes) throw new PodtrailError('TOO_LARGE', refusal);
  };
  checkSize(Number(request.headers['content-length']));
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of bodyOf(request)) {
    checkSize((size += chunk.length));
    chunks.push(chunk);
  }
  return Buffer.concat(chunks, size);
}
