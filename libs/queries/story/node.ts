import type { NodeStory } from '../../domain/story/responses.js';
import { sentencesOf } from '../../domain/story/sentences.js';
import { scopeOf } from '../coverage.js';
import { nodeTimelineParameters, nodeTimelineQuery } from '../node-timeline.js';
import { defineQuery } from '../query.js';
import { nameLookupOf } from './name-lookup.js';

export const nodeStoryQuery = defineQuery({
  name: 'nodeStory',
  path: '/nodes/{name}/story',
  summary: "A node's timeline, with a sentence for each entry",
  parameters: nodeTimelineParameters,
  async handler(context, query): Promise<NodeStory> {
    const { sql, access } = context;
    const timeline = await nodeTimelineQuery.handler(context, query);
    const clusters = query.cluster ? [query.cluster] : (await scopeOf(sql, access)).names;
    const nameLookup = await nameLookupOf(sql, access, clusters, timeline.entries);
    const story = { headline: `Node ${query.name}.`, sections: [] };
    return { ...timeline, story, sentences: sentencesOf(timeline.entries, nameLookup) };
  },
});
