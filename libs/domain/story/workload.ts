import type { ListedEntry } from '../responses.js';
import type { StoryLine } from './responses.js';
import { did, when } from './sentences.js';
import { line, say } from './words.js';

export function refusalLine(entry: ListedEntry): StoryLine {
  return line(say`${entry.owner?.replace('/', ` ${entry.namespace}/`)} ${did(entry, new Map())}`, when(entry));
}
