import type { ReactNode } from 'react';
import type { ExplainedNode, Explanation } from '../../../libs/client/api.js';
import { RoomBar, RoomKey } from '../charts/room.js';
import { capital, formatCount } from '../logic/format.js';
import { holderColours, holderKey, roomOf, tellingResource } from '../logic/room.js';
import type { Pages } from '../state/queries.js';
import { useUrl } from '../state/scope.js';
import { SelectFilter } from '../ui/filters.js';
import { Badge, Card } from '../ui/layout.js';
import { Go, HolderLink } from '../ui/links.js';
import { type Column, Table } from '../ui/table.js';

function Obstacles({ node: { obstacles }, fits }: { node: ExplainedNode; fits: boolean }): ReactNode {
  if (obstacles.length === 0)
    return fits ? <Badge word="Fits" /> : <span className="muted">None found on the node</span>;
  return (
    <ul className="obstacles">
      {obstacles.map(({ message, holders = [] }, index) => (
        <li key={index}>
          <p>
            {capital(message)}
            {holders.map((holder, place) => (
              <span key={holderKey(holder)}>
                {place === 0 ? ', because of ' : ', '}
                <HolderLink holder={holder} />
              </span>
            ))}
          </p>
        </li>
      ))}
    </ul>
  );
}

export function ClosestNodes({ pages, more }: { pages: Pages<Explanation>; more: ReactNode }): ReactNode {
  const [explanation] = pages;
  const { at, requests, funnel, cause, check, lacks } = explanation;
  const [{ resource }] = useUrl();
  const nodes = pages.flatMap((page) => page.nodes);
  const colourOf = holderColours(nodes);
  const lacksPods = lacks.some(({ part }) => part === 'pods');
  const roomOn = (node: ExplainedNode) => roomOf(node, requests, resource ?? tellingResource(node, explanation));
  const columns: Column<ExplainedNode>[] = [
    [
      'Node',
      ({ node }) => (
        <Go to={['nodes', node]} params={{ at }}>
          {node}
        </Go>
      ),
    ],
    ['Obstacles', (node) => <Obstacles node={node} fits={!cause && check !== 'differs' && lacks.length === 0} />],
    ['Who held it', (node) => <RoomBar room={roomOn(node)} colourOf={colourOf} lacksPods={lacksPods} />],
  ];
  const resources = [...new Set(['cpu', 'memory', ...Object.keys(requests), 'pods'])];
  const choice = (
    <SelectFilter
      name="resource"
      label="Bars show"
      placeholder="What is short"
      choices={resources.map((name) => [name, name])}
    />
  );
  return (
    <Card title="Nodes, closest first" aside={choice}>
      {check === 'differs' && <p className="muted">This is the replay's view. The scheduler counted otherwise.</p>}
      <div className="closest">
        <Table label="Nodes and their obstacles" rows={nodes} columns={columns} keyOf={({ node }) => node} />
      </div>
      <div className="card-head row">
        <RoomKey />
        <span className="row muted">
          {funnel[0] && `${formatCount(nodes.length)} of ${formatCount(funnel[0].nodes)} nodes`}
          {more}
        </span>
      </div>
    </Card>
  );
}
