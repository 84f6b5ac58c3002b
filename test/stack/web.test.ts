import { readFileSync } from 'node:fs';
import path from 'node:path';
import type { Browser, Page } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { createClient } from '../../libs/client/api.js';
import { podLine, story, uidOf } from '../store/api/story.js';
import { runCli, startServer, type TestServer } from '../support/cli.js';
import { slowIt } from '../support/slow.js';
import { eventually } from '../support/wait.js';
import { scratchDirectory } from './services/process.js';
import { launchBrowser, openPage, settled, violationsOf } from './web/browser.js';
import { drainedNode, kueueStory, restartedGang, twoWaits } from './web/histories.js';
import { startIssuer } from './web/issuer.js';
import { button, downloadTo, faultsOfViews, fill, heading, link, paramsOf, region, shown, type } from './web/steps.js';

const MARKUP = '<img src=/planted onerror=alert(1)><b id=planted>bold</b>';
const GANG_SIZE = 5000;

const scratch = scratchDirectory('web');
let browser: Browser;
let issuer: Awaited<ReturnType<typeof startIssuer>>;
/** The bundled recording, without auth. */
let demo: TestServer;
/** Two clusters, behind OIDC. */
let guarded: TestServer;
let admin: string;

const bring = (cluster: string, lines: string) =>
  createClient({ server: guarded.url, token: admin }).importFile(lines, { cluster });
const demoPod = async (prefix: string) =>
  (await demo.get(`/pods?namePrefix=${prefix}&sort=-waitSeconds&limit=1`)).items[0];

async function signedIn(address: string, token = admin) {
  const page = await openPage(browser, guarded.url + address);
  await type(page, 'Token', token);
  await button(page, /^Sign out/).waitFor();
  return page;
}

const download = (page: Page, name: string) => downloadTo(scratch.path, page, name);
const downloaded = async (page: Page, name: string) => readFileSync(await download(page, name), 'utf8');

beforeAll(async () => {
  issuer = await startIssuer();
  admin = await issuer.tokenOf('admin', ['admins']);
  const access = [
    ...issuer.flags,
    '--admin-group',
    'admins',
    '--oidc-grant',
    'shoppers=main/shop',
    '--oidc-grant',
    'shoppers=another/shop',
  ];
  await Promise.all([
    launchBrowser().then((started) => (browser = started)),
    startServer([], { command: 'demo' }).then((started) => (demo = started)),
    startServer(['--no-watch', '--data', path.join(scratch.path, 'data'), ...access]).then(
      (started) => (guarded = started),
    ),
  ]);
  await bring('main', story());
  await bring('second', podLine('shop', 'elsewhere', 5, {}, 'ADDED'));
});

afterAll(async () => {
  await browser?.close();
  await Promise.all([demo?.stop(), guarded?.stop()]);
  issuer?.close();
});

describe('the page, on the demo', () => {
  it('leads from an incident to the root cause of a wait, and to its evidence', async () => {
    const page = await openPage(browser, `${demo.url}/?namespace=search`);
    await page.getByText('This is a bundled recording').waitFor();
    const pod = await demoPod('query');
    const incidents = region(page, 'Incidents');
    await incidents.locator('summary', { hasText: 'search/query' }).press('Enter');
    expect(await incidents.innerText()).toMatch(
      /Impact\s.*stuck.*Cause\s.*spread.*Trigger\s.*Resolution\s.*search-c2/s,
    );
    await incidents.getByRole('link', { name: pod.name }).last().click();

    const steps = region(page, 'Root cause').locator('.funnel strong');
    await eventually(async () => expect(await steps.allInnerTexts()).toEqual(['13', '3', '1', '0']));
    expect(await region(page, 'Root cause').innerText()).toMatch(/Began\s.*revision 2.*Ended\s.*maxSkew of 2.*agrees/s);
    expect(await page.locator('.headline').innerText()).toBe((await demo.get(`/pods/${pod.uid}/story`)).story.headline);
    const nodes = region(page, 'Nodes, closest first').locator('tbody tr');
    expect(await nodes.first().innerText()).toMatch(
      /^search-c1\s.*2Gi free of 16Gi memory.*search\/indexer held 10Gi/s,
    );
    await button(page, 'Show more').click();
    await eventually(async () => expect(await nodes.count()).toBe(13));
    const reasons = region(page, 'What the scheduler said').getByRole('list', { name: 'Nodes ruled out' });
    expect(await reasons.getByRole('listitem').filter({ hasText: 'Blocker' }).innerText()).toMatch(
      /topology spread constraints\s+2 of \d+ nodes/,
    );

    // By the end another node had joined in the zone.
    await type(page, 'As of', (await demo.get('/overview')).until);
    await region(page, 'Where it could go').waitFor();
    await nodes.filter({ hasText: /^search-c2\s*Fits/ }).waitFor();

    await region(page, 'Timeline')
      .getByRole('listitem')
      .filter({ hasText: 'FilterFailed' })
      .getByRole('link', { name: 'Evidence 1' })
      .first()
      .click();
    expect(await region(page, 'What was recorded').innerText()).toContain('Insufficient memory');
  });

  it("keeps a Pod's timeline while its explanation is slow, and when that fails", async () => {
    const page = await openPage(browser, `${demo.url}/pods?cause=Tainted`);
    let release = () => {};
    const held = new Promise<void>((resolve) => (release = resolve));
    const refusal = { status: 403, json: { status: 403, detail: 'No replay today.' } };
    await page.route('**/explanation?*', (route) => held.then(() => route.fulfill(refusal)));
    await page
      .getByRole('row', { name: /ml\/embedder.* Taint / })
      .getByRole('link')
      .first()
      .click();
    await region(page, 'Timeline').getByText('Became ready').waitFor();
    await region(page, 'Root cause').getByText('Loading').waitFor();
    release();
    await region(page, 'Root cause').getByRole('alert').getByText('No replay today.').waitFor();
    expect(await region(page, 'Timeline').innerText()).toContain('Became ready');
  });

  it('draws how short a workload was, and tells the drain of a node', async () => {
    const page = await openPage(browser, `${demo.url}/workloads/ci/Deployment/runner`);
    const course = region(page, 'Desired against ready');
    await course.getByText('Show as a table').click();
    await course.getByRole('row', { name: / 3 5$/ }).waitFor();
    expect(await course.innerText()).toMatch(/Short of Pods\s+\d+s.*scaled from 1 to 5 by deploy-bot/s);
    await page.goto('/nodes/cache-a1');
    expect(await region(page, 'What happened').innerText()).toMatch(/budget accounts\/sessions .*refused/);
  });

  it('is searched and walked by keyboard, from a preemptor to its victim and back', async () => {
    const page = await openPage(browser, demo.url);
    const preemptor = await demoPod('payments');
    await settled(page);
    await page.keyboard.press('/');
    await page.keyboard.type('shop/payments\n');
    await heading(page, 'Pods');
    await link(page, `shop/${preemptor.name}`).press('Enter');
    await region(page, 'Preemption')
      .getByRole('link', { name: /sales-report/ })
      .press('Enter');
    await heading(page, /^sales-report/);
    expect(await page.evaluate('document.activeElement.id')).toBe('main');
    await region(page, 'Preemption').getByRole('link', { name: preemptor.name }).press('Enter');
    await heading(page, preemptor.name);
  });

  slowIt('zooms by dragging, again and again, and a pasted address restores the view', async () => {
    const page = await openPage(browser, demo.url);
    await type(page, 'Namespace', 'shop');
    let { since, until } = await demo.get('/overview');
    for (let round = 0; round < 2; round++) {
      await settled(page);
      await page.locator('canvas').first().scrollIntoViewIfNeeded();
      const before = page.url();
      const { x, y, width } = (await page.locator('canvas').first().boundingBox())!;
      await page.mouse.move(x + width * 0.3, y + 100);
      await page.mouse.down();
      await page.mouse.move(x + width * 0.7, y + 100, { steps: 4 });
      await page.mouse.up();
      await eventually(() => page.url() !== before);
      const share = (time: string) => (Date.parse(time) - Date.parse(since)) / (Date.parse(until) - Date.parse(since));
      expect(share(paramsOf(page).since!)).toBeCloseTo(0.28, 1);
      expect(share(paramsOf(page).until!)).toBeCloseTo(0.7, 1);
      ({ since, until } = paramsOf(page));
      await region(page, /^Waiting Pods/)
        .getByText(since.slice(11, 19))
        .waitFor();
    }
    const pasted = await openPage(browser, page.url());
    await Promise.all([settled(page), settled(pasted)]);
    expect(await pasted.getByLabel('Namespace').inputValue()).toBe('shop');
    expect(await pasted.locator('main').innerText()).toBe(await page.locator('main').innerText());
  });

  it('reads and shows times in the chosen zone, and says what is wrong with one', async () => {
    const page = await openPage(browser, `${demo.url}/pods`, { timezoneId: 'Asia/Kolkata' });
    await type(page, 'From', 'teatime');
    expect(await page.getByRole('alert').innerText()).toContain('Type a time such as');
    await button(page, 'UTC').click();
    await type(page, 'From', '2026-01-05 15:30');
    await eventually(() => expect(paramsOf(page).since).toBe('2026-01-05T10:00:00Z'));
    await button(page, 'Local time').click();
    await eventually(async () => expect(await page.getByLabel('From').inputValue()).toBe('2026-01-05 10:00:00'));
    await page.goto('/pods?since=teatime');
    expect(await page.getByRole('alert').innerText()).toBe(
      'That cannot be asked\n\n“From” cannot be used: type a time such as 2026-01-31 09:00.\n\nClear the filters',
    );
    await link(page, 'Clear the filters').click();
    await page.getByRole('table', { name: 'Pods' }).waitFor();
  });

  it('leads from the groups to their waits, which agree with the API', async () => {
    const page = await openPage(browser, `${demo.url}/groups`);
    await link(page, 'Waits of groups').click();
    await page.getByLabel('Split by').selectOption('size');
    const { items } = await demo.get('/stats/groups?groupBy=size');
    const cells = region(page, 'By size').locator('td:nth-child(-n + 3)');
    const expected = items.flatMap(({ key, groups, bound }: any) => [key, String(groups), String(bound)]);
    expect(expected).not.toEqual([]);
    await eventually(async () => expect(await cells.allInnerTexts()).toEqual(expected));
  });

  it('downloads a bundle that verifies, a postmortem and a list', async () => {
    const page = await openPage(browser, `${demo.url}/ledger`);
    await type(page, 'Namespace', 'shop');
    const bundle = await download(page, 'Export evidence');
    const { pods } = JSON.parse(readFileSync(bundle, 'utf8')).content;
    expect(pods).toHaveLength((await demo.get('/pods?namespace=shop')).items.length);
    expect(await runCli(['verify', bundle, '--key', (await demo.get('/ledger')).key])).toMatchObject({ code: 0 });
    await link(page, 'Overview').click();
    expect(readFileSync(await download(page, 'Download a postmortem'), 'utf8')).toContain('shop/payments');
    await link(page, 'Pods').click();
    expect(
      readFileSync(await download(page, 'Download CSV'), 'utf8')
        .trim()
        .split('\n'),
    ).toHaveLength(pods.length + 1);
  });

  it('has no view that axe faults, or that overflows a narrow screen', async () => {
    const pod = await demoPod('payments');
    const [group] = (await demo.get('/groups')).items;
    const [created] = (await demo.get(`/pods/${pod.uid}/timeline`)).entries;
    const compared = `since=${pod.createdAt}&compareUntil=${pod.createdAt}`;
    const views = {
      '/?namespace=shop': 'Deployment shop/',
      '/?since=2020-01-01T00:00:00Z': 'before recording began',
      '/pods?q=deploy/storefront': 'Also by this name',
      [`/pods/${pod.uid}`]: 'Waiting for victims',
      '/workloads/shop/Deployment/storefront': 'Desired against ready',
      '/groups': group.name,
      '/groups/waits': 'By tenant',
      [`/groups/${group.id}`]: '4 members',
      '/queues': 'No queue is on record',
      '/nodes': 'CPU requested',
      '/nodes/cache-a1': 'What happened',
      '/findings': 'no scheduler checked',
      [`/waits?groupBy=cause&${compared}`]: '95% interval',
      [`/nominations?${compared}`]: 'Compared with',
      '/rollout': 'Declaring',
      '/ledger': 'Signed checkpoint',
      [`/observations/${created.observations[0]}`]: 'The signed root',
      '/pods/nobody': 'Not on record',
      '/pods?namespace=nowhere': 'No Pod matches',
      '/nowhere': 'No such page',
    };
    const page = await openPage(browser, demo.url);
    expect(await faultsOfViews(page, views)).toEqual([]);
  });
});

describe('a download', () => {
  const rowsOf = (csv: string) => csv.trim().split('\n').length - 1;

  it('of evidence takes each field as it is at the click, and a date in To with its whole day', async () => {
    const { createdAt } = await demoPod('payments');
    const [day, nextDay] = [0, 1].map((days) =>
      new Date(Date.parse(createdAt) + days * 864e5).toISOString().slice(0, 10),
    );
    const page = await openPage(browser, `${demo.url}/ledger`);
    const exported = async () => JSON.parse(await downloaded(page, 'Export evidence')).content;
    await fill(page, 'Namespace', 'ml');
    expect((await exported()).query.namespace).toBe('ml');
    await fill(page, 'Namespace', 'shop');
    expect(await download(page, 'Export evidence')).toMatch(/podtrail-shop\.bundle\.json$/);
    await fill(page, 'From', day!);
    expect((await exported()).query).toMatchObject({ namespace: 'shop', since: `${day}T00:00:00.000000Z` });
    await fill(page, 'To', day!);
    const { query, pods } = await exported();
    expect(query.until).toBe(`${nextDay}T00:00:00.000000Z`);
    expect(pods).toHaveLength((await demo.get(`/pods?namespace=shop&until=${query.until}`)).items.length);
    await shown(page, `Saved the evidence of ${pods.length} Pods.`);
    await fill(page, 'From', '');
    expect((await exported()).query.since).toBeUndefined();
  });

  slowIt('of a list or a postmortem does the same', async () => {
    const page = await openPage(browser, demo.url);
    const [group] = (await demo.get('/groups')).items;
    const [finding] = (await demo.get('/findings')).items;
    const lists = [
      ['/pods', 'Name starts with', 'payments', '/pods?namePrefix=payments'],
      ['/pods', 'Labels', 'app=storefront', '/pods?labelSelector=app=storefront'],
      ['/groups', 'Name', group.name, `/groups?nameContains=${group.name}`],
      ['/findings', 'Namespace', finding.namespace, `/findings?namespace=${finding.namespace}`],
    ];
    for (const [view, label, text, route] of lists) {
      // Until the field is read, nothing matches.
      await page.goto(
        `${view}?${{ Name: 'name', Labels: 'labelSelector', Namespace: 'namespace' }[label as string] ?? 'q'}=none`,
      );
      await fill(page, label, text);
      const expected = await (await fetch(`${demo.url}/api/v1${route}&format=csv`)).text();
      expect(rowsOf(expected)).toBeGreaterThan(0);
      expect(await downloaded(page, 'Download CSV')).toBe(expected);
    }

    await page.goto('/?namespace=ml');
    await fill(page, 'Namespace', 'shop');
    const file = await download(page, 'Download a postmortem');
    expect(path.basename(file)).toBe('podtrail-report-shop.md');
    expect(readFileSync(file, 'utf8')).toContain('shop/payments');
    await eventually(() => expect(paramsOf(page).namespace).toBe('shop'));
    await fill(page, 'To', '2020-01-01');
    expect(await downloaded(page, 'Download a postmortem')).not.toContain('shop/payments');
    await shown(page, 'no Pod on record was created or waited');
  });

  it('saves nothing, and says why, if nothing matches or a field cannot be read', async () => {
    const page = await openPage(browser, `${demo.url}/ledger`);
    const files: string[] = [];
    page.on('download', (file) => files.push(file.suggestedFilename()));
    const refused = async (name: string, why: string) => {
      await button(page, name).click();
      await page
        .getByRole('alert')
        .filter({ hasText: `Nothing was saved. ${why}` })
        .waitFor();
    };
    await refused('Export evidence', 'Type the namespace');
    await fill(page, 'Namespace', 'paymnets');
    await refused('Export evidence', 'No Pod of the namespace "paymnets"');
    await fill(page, 'Namespace', 'shop');
    await fill(page, 'To', 'teatime');
    await refused('Export evidence', 'To cannot be read');
    await link(page, 'Pods').click();
    await fill(page, 'Name starts with', 'nobody');
    await refused('Download CSV', 'Nothing on record matches');
    expect(files).toEqual([]);
  });
});

describe('a view', () => {
  it("takes a clock time in To on From's day, past the record's end and in either order", async () => {
    const page = await signedIn('/pods?cluster=main');
    const expected = { since: '2026-01-05T10:00:00Z', until: '2026-01-05T10:30:00Z' };
    for (const labels of [
      ['From', 'To'],
      ['To', 'From'],
    ]) {
      await page.goto('/pods?cluster=main');
      for (const label of labels) await type(page, label, label === 'From' ? '10:00' : '10:30');
      await eventually(() => expect(paramsOf(page)).toMatchObject(expected));
    }
    await type(page, 'To', '2026-01-01');
    await shown(page, '“From” cannot be used: it is later than “To”.');
  });

  it('of the overview counts and links to the Pods that waited in its range, and no others', async () => {
    const page = await signedIn('/?cluster=main');
    const listed = (...names: string[]) =>
      eventually(async () => expect(await page.locator('td:first-child').allInnerTexts()).toEqual(names));
    // shop/cart was bound at once.
    await shown(page, '2 Pods waited');
    await link(page, 'All that waited').click();
    await heading(page, 'Pods');
    await listed('bank/ledger', 'shop/odd');
    await bring('ranges', twoWaits());
    await page.goto('/?cluster=ranges&since=2026-01-05T10:00:30Z');
    await shown(page, '1 Pod waited');
    await link(page, 'Not enough resources').click();
    await heading(page, 'Pods');
    await listed('shop/late');
    expect(await page.getByRole('row').last().innerText()).toMatch(/Not enough cpu\s+20s of 25s/);
  });

  it('of a node has its GPUs, its state at the time asked for, and a history that can be filtered', async () => {
    await bring('second', drainedNode());
    const page = await signedIn('/nodes?cluster=second&name=pu-&at=2026-01-05T10:00:10Z');
    await page.getByRole('cell', { name: '1 of 2 nvidia.com/gpu' }).waitFor();
    await link(page, 'gpu-1').click();
    const badges = () => page.locator('.heading .badge').allInnerTexts();
    await eventually(async () => expect(await badges()).toContain('Ready'));
    expect(await badges()).not.toContain('Cordoned');
    await type(page, 'At', '');
    await eventually(async () => expect(await badges()).toContain('Cordoned'));
    await page.getByLabel('History of').selectOption('Its Pods');
    const kinds = region(page, 'History').locator('.kind');
    await eventually(async () => expect(await kinds.allInnerTexts()).toEqual(['Bound', 'Evicted']));
  });

  it('shows the gap for a time never recorded, in a compared range too', async () => {
    const never = 'since=2020-01-01T00:00:00Z&until=2020-01-02T00:00:00Z';
    const page = await openPage(browser, demo.url);
    const { node } = await demoPod('payments');
    for (const view of [
      '',
      'pods',
      'groups',
      'groups/waits',
      'nodes',
      `nodes/${node}`,
      'findings',
      'waits',
      'nominations',
      'ledger',
    ]) {
      await page.goto(`/${view}?${never}`);
      await shown(page, 'before recording began');
    }
    for (const view of ['waits', 'nominations']) {
      await page.goto(`/${view}?compareSince=2020-01-01T00:00:00Z&compareUntil=2020-01-02T00:00:00Z`);
      await region(page, 'Comparison').getByText('the compared range lies before recording began').waitFor();
    }
  });

  it('says where imported files end, and that a namespace was never on record', async () => {
    const page = await signedIn('/waits?cluster=main&compareSince=2026-02-01T00:00:00Z');
    await shown(page, 'Some of the compared range lies after the imported files end, at 2026-01-05 10:00:30.');
    await type(page, 'Namespace', 'paymnets');
    await shown(page, 'The namespace paymnets was never on record.');
    await type(page, 'Namespace', 'a*');
    await shown(page, '“Namespace” takes whole names');
  });

  it("is found by kubectl's spellings, and by a part of a name", async () => {
    const page = await openPage(browser, demo.url);
    const pod = await demoPod('storefront');
    const [group] = (await demo.get('/groups')).items;
    for (const [text, found] of [
      ['deployment.apps/storefront', `shop/${pod.name}`],
      [`po/${pod.name}`, `shop/${pod.name}`],
      ['orefro', 'Deployment shop/storefront'],
      [group.name.slice(1), `Group ${group.namespace}/${group.name}`],
      [pod.node.slice(1), `Node ${pod.node}`],
    ]) {
      await link(page, 'Ledger').click();
      await heading(page, 'Ledger');
      await type(page, 'Find a Pod', text);
      await link(page, found).waitFor();
    }
    await link(page, `Node ${pod.node}`).click();
    await heading(page, pod.node);
  });

  it('of a rollout shows no verdict until the one that was asked for has come', async () => {
    const page = await openPage(browser, `${demo.url}/rollout?maxMissing=99&maxStale=99&minBound=0`);
    const verdict = page.locator('.verdict h2');
    expect(await verdict.innerText()).toBe('Go');
    let release = () => {};
    const held = new Promise<void>((resolve) => (release = resolve));
    await page.route('**/api/v1/rollout?*', (route) => held.then(() => route.continue()));
    await type(page, 'Pods that must have bound', '9999');
    await page.locator('.loading').waitFor();
    expect(await verdict.count()).toBe(0);
    release();
    expect(await verdict.innerText()).toBe('Not enough evidence');
  });
});

describe('the page, behind sign-in', () => {
  it('asks for a token, refuses a bad one, keeps the address, and shows a tenant only its own', async () => {
    const page = await openPage(browser, `${guarded.url}/pods?sort=name`);
    await type(page, 'Token', 'not-a-token');
    expect(await page.getByRole('alert').innerText()).toContain('refused');
    for (const colorScheme of ['dark', 'light'] as const) {
      await page.emulateMedia({ colorScheme });
      await page.locator(`html[data-theme=${colorScheme}]`).waitFor();
      expect(await violationsOf(page)).toEqual([]);
    }
    await type(page, 'Token', await issuer.tokenOf('shopper', ['shoppers']));
    await link(page, 'shop/cart').waitFor();
    expect(paramsOf(page)).toEqual({ sort: 'name' });
    expect(await page.locator('body').innerText()).not.toMatch(/bank|second|Demo/);
    await button(page, 'Sign out shopper').click();
    await heading(page, 'Sign in');
    expect(await page.evaluate('sessionStorage.getItem("podtrail.token")')).toBeNull();
    expect(page.url()).toBe(`${guarded.url}/`);
  });

  it("leads Back and Forward to none of a signed-out user's addresses", async () => {
    const page = await signedIn('/pods?cluster=main&namespace=bank');
    await link(page, 'bank/ledger').click();
    await link(page, 'Groups').click();
    await page.goto(`${guarded.url}/nodes?cluster=main&namespace=bank`);
    await link(page, 'Findings').click();
    await page.goBack();
    expect(paramsOf(page).namespace).toBe('bank');
    await button(page, /^Sign out/).click();
    await heading(page, 'Sign in');
    for (const step of ['goForward', 'goBack', 'goBack', 'goBack', 'goBack'] as const) {
      await page[step]();
      await page.waitForURL(`${guarded.url}/`);
      await heading(page, 'Sign in');
    }
  });

  it('tells someone without a grant what to do', async () => {
    const page = await signedIn('/', await issuer.tokenOf('stranger', []));
    expect(await page.locator('main').innerText()).toContain('Ask for access to a namespace');
  });

  it('asks again when the token stops working', async () => {
    const page = await signedIn('/pods');
    await page.evaluate('sessionStorage.setItem("podtrail.token", "expired")');
    await link(page, 'Groups').click();
    await heading(page, 'Sign in');
  });

  it('forgets its data when the token runs out while paused, and keeps the address only for the same user', async () => {
    const page = await signedIn('/pods?cluster=main&namespace=bank');
    const expire = async () => {
      await link(page, 'bank/ledger').waitFor();
      await button(page, 'Live').click();
      const expired = await issuer.tokenOf('admin', ['admins'], '-1m');
      await page.evaluate(`sessionStorage.setItem("podtrail.token", "${expired}")`);
      await heading(page, 'Sign in');
      expect(await page.locator('body').innerText()).not.toContain('ledger');
    };
    await expire();
    await type(page, 'Token', admin);
    await expire();
    await type(page, 'Token', await issuer.tokenOf('shopper', ['shoppers']));
    await button(page, 'Sign out shopper').waitFor();
    expect(page.url()).toBe(`${guarded.url}/`);
  });

  it('offers no sign-out where a proxy signs the caller in', async () => {
    const page = await openPage(browser, guarded.url, { extraHTTPHeaders: { authorization: `Bearer ${admin}` } });
    await page.getByText('Signed in as admin by your proxy').waitFor();
    expect(await button(page, /Sign out/).count()).toBe(0);
  });

  it('keeps clusters apart', async () => {
    const page = await signedIn('/pods');
    await link(page, 'shop/cart').waitFor();
    await page.getByLabel('Cluster').selectOption('second');
    await link(page, 'shop/elsewhere').waitFor();
    expect(await link(page, 'shop/cart').count()).toBe(0);
    expect(paramsOf(page).cluster).toBe('second');
  });

  it('shows a new Pod without being asked, and the HTML in its labels and messages as text', async () => {
    const page = await signedIn('/pods?cluster=main');
    // With its clock stopped, and past the refresh that follows connecting, only the feed can make it look again.
    await page.clock.setFixedTime(Date.now() - 60_000);
    await button(page, 'Live').waitFor();
    await link(page, 'shop/cart').waitFor();
    await bring('main', podLine('shop', 'first', 20, {}, 'ADDED'));
    await link(page, 'shop/first').waitFor();
    const message = `0/2 nodes are available: 1 Insufficient cpu, 1 ${MARKUP}.`;
    const status = { conditions: [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable', message }] };
    await bring('main', podLine('shop', 'marked', 20, { metadata: { labels: { note: MARKUP } }, status }, 'ADDED'));
    await link(page, 'shop/marked').click();

    await heading(page, 'marked');
    expect(page.url()).toContain(uidOf('marked'));
    expect(await region(page, 'Details').innerText()).toContain(`note=${MARKUP}`);
    expect(await region(page, 'What the scheduler said').innerText()).toContain(message);
    expect(await page.locator('#planted, main img').count()).toBe(0);
    await link(page, 'Evidence 1').first().click();
    expect(await region(page, 'What was recorded').innerText()).toContain(MARKUP);
    await link(page, 'Overview').click();
    await page
      .locator('canvas')
      .first()
      .hover({ position: { x: 1100, y: 100 } });
    await page.locator('.tooltip').waitFor();
    expect(await page.locator('#planted, main img').count()).toBe(0);
  });

  slowIt('keeps only the lanes in sight of a gang of 5,000', async () => {
    const metadata = { labels: { 'scheduling.x-k8s.io/pod-group': 'huge' } };
    const members = Array.from({ length: GANG_SIZE }, (_, index) =>
      podLine('ml', `member-${index}`, index / 50, { metadata }, 'ADDED'),
    );
    await bring('second', members.join(''));
    const page = await signedIn('/groups?cluster=second');
    await link(page, 'ml/huge').click();
    await page.getByText('5,000 members', { exact: true }).waitFor();
    const lanes = page.getByRole('group', { name: 'Members' });
    await lanes.press('End');
    await link(page, `member-${GANG_SIZE - 1}`).waitFor();
    expect(await lanes.getByRole('listitem').count()).toBeLessThan(50);
  });

  it('finds and sorts the members of a gang, and marks its generations and the member that failed', async () => {
    await bring('second', restartedGang());
    const [{ id }] = (await createClient({ server: guarded.url, token: admin }).groups({ name: 'retried' })).items as [
      any,
    ];
    // The address names no cluster, and the group is not in the first.
    const page = await signedIn(`/groups/${id}`);
    const lanes = page.getByRole('group', { name: 'Members' }).getByRole('listitem');
    const listed = (...expected: string[]) =>
      eventually(async () =>
        expect((await lanes.allInnerTexts()).map((text) => text.trim().replace(/\s+/g, ' '))).toEqual(expected),
      );
    await listed('Gen 1 rank-0', 'Gen 1 rank-1 Failed', 'Gen 2 rank-2');
    expect(paramsOf(page).cluster).toBe('second');
    expect(await region(page, 'Generations').locator('.prose a').allInnerTexts()).toEqual([
      expect.stringContaining('rank-1'),
    ]);
    await page.getByLabel('Order').selectOption('Failed first');
    await listed('Gen 1 rank-1 Failed', 'Gen 1 rank-0', 'Gen 2 rank-2');
    await type(page, 'Member or node', 'k-2');
    await listed('Gen 2 rank-2');
  });

  it('stays on its cluster when one that sorts before it is imported', async () => {
    const page = await signedIn('/pods', await issuer.tokenOf('shopper', ['shoppers']));
    await link(page, 'shop/cart').waitFor();
    await bring('another', podLine('shop', 'newcomer', 5, {}, 'ADDED'));
    await page.getByLabel('Cluster').waitFor();
    expect(await page.getByLabel('Cluster').inputValue()).toBe('main');
    await eventually(() => expect(paramsOf(page).cluster).toBe('main'));
    expect(await link(page, 'shop/newcomer').count()).toBe(0);
  });

  it("leads from a search to a queue's borrowing, to who waited, and to who held the quota", async () => {
    await bring('queued', [kueueStory('reclaim'), kueueStory('behind')].join('\n'));
    const page = await signedIn('/pods?cluster=queued&q=job/big');
    await link(page, 'Job behind/big').waitFor();
    await shown(page, 'No Pod matches');
    expect(await page.locator('main').innerText()).not.toContain('never on record');
    await type(page, 'Find a Pod', 'cq/guest');
    await link(page, 'reclaim-guest').click();
    const gpus = region(page, /^nvidia.com\/gpu/);
    await gpus.getByText('Show as a table').click();
    await eventually(async () => expect(await gpus.innerText()).toMatch(/Borrowed\tQuota\n.*\t0\t8\t0\n/s));
    await settled(page);
    expect(await violationsOf(page)).toEqual([]);

    await region(page, 'Who waited').locator('tr', { hasText: 'Still waiting' }).getByRole('link').click();
    expect(await region(page, 'Why it waited').innerText()).toMatch(/8 short.*job-lender-\w+ held 8 in reclaim-owner/s);
    expect(await region(page, 'Generations').innerText()).toMatch(/preempted by Job reclaim\/lender/);
    await settled(page);
    expect(await violationsOf(page)).toEqual([]);
    await link(page, 'Job borrower').click();
    await heading(page, /^borrower$/);
  });
});
