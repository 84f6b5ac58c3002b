import type { ReactNode } from 'react';
import { useParams } from 'react-router';
import type { NodeAt, NodeHolder, NodeState, Page, StoryTopic } from '../../../libs/client/api.js';
import { NODE_ENTRY_KINDS } from '../../../libs/domain/node/model.js';
import { formatResources, NONE } from '../logic/format.js';
import { current, useAnswer, usePages } from '../state/queries.js';
import { useUrl } from '../state/scope.js';
import { CoverageNote } from '../ui/coverage.js';
import { Entries } from '../ui/entries.js';
import { type Choice, Filters, RangeFilter, SelectFilter, TimeFilter } from '../ui/filters.js';
import { FindingsOn } from '../ui/findings.js';
import { Badge, Card, Chips, Empty, Facts, Heading, Labels } from '../ui/layout.js';
import { PodLink } from '../ui/links.js';
import { Loaded, More } from '../ui/loaded.js';
import { NodeStatus, Usage } from '../ui/nodes.js';
import { StoryCard } from '../ui/story.js';
import { type Column, Table } from '../ui/table.js';
import { Time } from '../ui/time.js';

const HOLDERS: Column<NodeHolder>[] = [
  ['Pod', (pod) => <PodLink uid={pod.uid} namespace={pod.namespace} name={pod.name} />],
  ['Requests', (pod) => formatResources(pod.requests)],
];

/** These topics of its story have cards of their own. */
const LISTED: StoryTopic[] = ['timeline', 'findings', 'gaps'];

const SUBJECTS: Choice[] = [
  ['node', 'The node itself'],
  ['pods', 'Its Pods'],
];

function Holders({ node }: { node: NodeAt }): ReactNode {
  const resources = Object.entries(node.allocatable ?? node.requested).filter(
    ([resource, amount]) => amount > 0 && resource !== 'pods',
  );
  const others = formatResources(node.requestedByOthers);
  return (
    <>
      <Facts
        facts={Object.fromEntries(resources.map(([resource]) => [resource, <Usage node={node} resource={resource} />]))}
      />
      <Table
        label="Pods on the node"
        rows={node.pods}
        columns={HOLDERS}
        keyOf={(pod) => pod.uid}
        empty={others === NONE && <Empty title="No Pod on record held it" />}
      />
      {others !== NONE && <p className="muted">Pods that you may not see held {others}.</p>}
    </>
  );
}

function Held({ items: [node], coverage }: Page<NodeAt>): ReactNode {
  const absence = coverage.complete ? 'It did not exist at that time' : 'It is not on record at that time';
  return (
    <>
      {node ? <Holders node={node} /> : <Empty title={absence} />}
      <CoverageNote coverage={coverage} />
    </>
  );
}

function Details({ title, node }: { title: string; node: NodeState | NodeAt }): ReactNode {
  const facts = {
    Since: node.since && <Time at={node.since} about={node.estimated} />,
    Kubelet: node.kubeletVersion,
    Taints: <Chips items={node.taints ?? []} />,
    Declares: <Chips items={node.declaredFeatures ?? []} />,
    Labels: <Labels labels={node.labels ?? {}} />,
  };
  return (
    <Card title={title}>{node.labels ? <Facts facts={facts} /> : <Empty title="Its state is not on record" />}</Card>
  );
}

export function NodeView(): ReactNode {
  const name = useParams().name!;
  const [{ since, until, at = until, about, kind }] = useUrl();
  const story = usePages('nodeStory', { name, since, until, about, kind });
  const held = useAnswer('nodes', { name, at });
  const told = story.error ? undefined : story.data?.[0].story;
  const then = current(held);
  // A node that is gone is in no list of the present, but its history has its last state.
  const node = then && (then.items[0] ?? (at ? undefined : story.data?.[0].node));
  const absent = at && then && <Badge word={then.coverage.complete ? 'DidNotExist' : 'NotOnRecord'} />;
  const above =
    at && then ? (
      <>
        Node, at <Time at={at} />
      </>
    ) : (
      'Node'
    );
  const choice = <TimeFilter name="at" label="At" placeholder={until ? 'The end of the range' : 'Latest'} />;
  return (
    <>
      <Heading title={name} above={above} badge={node ? <NodeStatus node={node} /> : absent} />
      {told && (
        <div className="stack" aria-busy={story.isPlaceholderData}>
          <p className="headline">{told.headline}</p>
          <StoryCard sections={told.sections.filter(({ topic }) => !LISTED.includes(topic))} />
        </div>
      )}
      <Filters>
        <RangeFilter />
        <SelectFilter name="about" label="History of" placeholder="It and its Pods" choices={SUBJECTS} />
        <SelectFilter name="kind" label="Kind" choices={NODE_ENTRY_KINDS} />
      </Filters>
      <Loaded from={story}>
        {(pages) => (
          <div className="columns">
            <Card title="History">
              <Entries pages={pages} here={name} />
              <More of={story} />
              <CoverageNote times={['since', 'until']} coverage={pages[0].coverage} />
            </Card>
            <div className="stack">
              <FindingsOn node={name} since={since} until={until} />
              <Card title="Who held it" aside={choice}>
                <Loaded from={held}>{(answer) => <Held {...answer} />}</Loaded>
              </Card>
              {node && <Details title={at ? 'As it was then' : 'As last seen'} node={node} />}
            </div>
          </div>
        )}
      </Loaded>
    </>
  );
}
