import { PodtrailError } from '../../../libs/domain/errors.js';

/** Commander would refuse a missing flag before its environment variable is read. */
export function required(name: string, value: string | undefined): string {
  if (value === undefined)
    throw new PodtrailError('BAD_INPUT', `Give --${name}. "podtrail features" lists what is on record.`);
  return value;
}
