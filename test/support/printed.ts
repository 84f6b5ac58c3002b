import { printedFor } from '../../libs/domain/printed/lookup.js';
import type { Printed } from '../../libs/domain/printed/model.js';
import { printedStory } from '../../libs/domain/printed/story.js';
import type { Story } from '../../libs/domain/story/responses.js';
import { readFile } from '../../libs/kube/read/index.js';
import { options } from '../unit/kube/wire.js';

/** What `why -f` tells from text that kubectl printed for people. It throws if the text gives anything to store. */
export async function printedStories(text: string | Buffer, target: string): Promise<Story[]> {
  const printed: Printed[] = [];
  for await (const batch of readFile([Buffer.from(text)], { ...options, printed }))
    if (batch.envelopes.length + batch.problems.length > 0) throw new Error(JSON.stringify(batch));
  return printedFor(printed, { target }).map((each) => printedStory(each, target));
}

export const headlines = async (text: string | Buffer, target: string): Promise<string[]> =>
  (await printedStories(text, target)).map(({ headline }) => headline);
