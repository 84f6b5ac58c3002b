import type { TestServer } from '../support/cli.js';

/** Every item of a list route, which may have a query already. */
export async function allItems(server: TestServer, route: string): Promise<any[]> {
  const first = `${route}${route.includes('?') ? '&' : '?'}limit=1000`;
  const items = [];
  for (let next: string | null = first; next;) {
    const page = await server.get(next);
    items.push(...page.items);
    next = page.nextCursor && `${first}&cursor=${encodeURIComponent(page.nextCursor)}`;
  }
  return items;
}

/** Without `raisedAt`, which is each store's own. */
export async function findingsOf(server: TestServer): Promise<any[]> {
  return (await allItems(server, '/findings')).map(({ raisedAt, ...finding }) => finding);
}

/** A Pod's timeline with its findings. */
export async function historyOf(server: TestServer, uid: string): Promise<any> {
  return {
    ...(await server.get(`/pods/${uid}/timeline`)),
    findings: await allItems(server, `/findings?podUid=${uid}`),
  };
}
