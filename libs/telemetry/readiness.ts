/** What a role says at /readyz. */
export interface Readiness {
  ready: boolean;
  detail: string;
}
