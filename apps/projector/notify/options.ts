import type { Route, TargetType } from '../../../libs/domain/notice/model.js';

export const NOTIFY_OPTIONS = Symbol('NotifyOptions');

/** Only its name and type may be logged or stored. */
export interface Target {
  name: string;
  type: TargetType;
  routes: Route[];
  url: URL;
  proxy?: string;
  /** The value of that header. */
  authorization?: string;
  /** What a webhook's messages are signed with. */
  key?: Buffer;
}

export interface NotifyOptions {
  targets: Target[];
  /** The address of the page, if there is one. It may be known only once the server listens. */
  page: Promise<string | undefined>;
}
