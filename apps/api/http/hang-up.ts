import { setMaxListeners } from 'node:events';
import type { ServerResponse } from 'node:http';
import { PodtrailError } from '../../../libs/domain/errors.js';

/** Aborts if the caller goes before its response is whole. */
export function hangUpOf(response: ServerResponse): AbortSignal {
  const hungUp = new AbortController();
  // Each statement of the request listens.
  setMaxListeners(0, hungUp.signal);
  const check = (): void => {
    if (!response.writableEnded) hungUp.abort(new PodtrailError('UNAVAILABLE', 'The caller hung up.'));
  };
  if (response.destroyed) check();
  else response.once('close', check);
  return hungUp.signal;
}
