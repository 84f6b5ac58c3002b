import { InvalidArgumentError } from 'commander';
import { secondsIn } from '../../libs/domain/duration.js';
import { messageOf } from '../../libs/domain/errors.js';
import type { Instant } from '../../libs/domain/time.js';
import { typedTime } from '../../libs/text/typed-time.js';
import { chosen } from './zone.js';

// Parsers for the values of flags.

/** In seconds. */
export function duration(text: string): number {
  const seconds = text === '0' ? 0 : secondsIn(text);
  if (seconds === undefined)
    throw new InvalidArgumentError('Give a length of time with its unit, such as 90s, 1h30m, 400d, 12mo or 1y.');
  return seconds;
}

export function atLeastASecond(text: string): number {
  if (duration(text) >= 1) return duration(text);
  throw new InvalidArgumentError('Give 1s or more.');
}

export function time(text: string): Instant {
  try {
    return typedTime(text, Date.now(), chosen.zone);
  } catch (error) {
    throw new InvalidArgumentError(messageOf(error));
  }
}

export function integer(min: number, max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${min} to ${max}.`);
  };
}

/** Separated by commas, or the flag repeated. */
export function list(text: string, before: string[] = []): string[] {
  return [...new Set([...before, ...text.split(',').map((item) => item.trim())])].filter(Boolean);
}

export function clusterName(text: string): string {
  if (/^[^\p{Cc}]{1,253}$/u.test(text)) return text;
  throw new InvalidArgumentError('A cluster name has 1 to 253 characters, and no control characters.');
}

function matching(pattern: RegExp, example: string): (text: string) => string {
  return (text) => {
    if (text.length <= 317 && pattern.test(text)) return text;
    throw new InvalidArgumentError(`Give ${example}.`);
  };
}

export const featureName = matching(
  /^[A-Z][a-zA-Z0-9]*(\/[a-zA-Z][a-zA-Z0-9]*)*$/,
  'a name as nodes declare it; "podtrail features" lists them',
);
export const labelKey = matching(
  /^([a-z0-9.-]+\/)?[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?$/,
  "a label's key, such as example.com/pool",
);
export const labelValue = matching(
  /^[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?$/,
  "a label's value: up to 63 letters, digits, -, _ and .",
);
export const objectName = matching(
  /^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$/,
  'a name of lower-case letters, digits, - and .',
);
