import { z } from 'zod';
import { envelopeSchema, MESSAGE_VERSION } from '../../../libs/log/message.js';
import type { JsonSchema } from '../parse.js';
import { capital } from './graphql.js';

/** By an observation's type, what the source's comments say of each of its fields. */
export type FieldNotes = ReadonlyMap<string, ReadonlyMap<string, string>>;

const DESCRIPTION =
  'The value of a message in the topic of observations. Fields may be added, and pass. ' +
  'Types may be added too: skip a message whose `observation.type` is not listed here, and validate the others.';

/** The JSON Schema of a Kafka message, from the schema with which a projector checks it. */
export function describeMessage(notes: FieldNotes): string {
  // A field that holds any JSON has no rule to represent.
  const {
    $schema,
    properties,
    required = [],
  } = z.toJSONSchema(envelopeSchema, { io: 'input', unrepresentable: 'any' });
  const { observation, seen } = properties as Record<'observation' | 'seen', JsonSchema>;
  const forms = observation.oneOf!.map((form) => {
    const fields = form.properties as Record<string, JsonSchema>;
    const type = String(fields.type!.const);
    const described = Object.entries(fields).map(([name, field]) => [
      name,
      { ...field, description: notes.get(type)?.get(name) },
    ]);
    return [`${capital(type)}Observation`, { ...form, properties: Object.fromEntries(described) as object }] as const;
  });
  const schema = {
    $schema,
    title: 'PodtrailMessage',
    description: DESCRIPTION,
    type: 'object',
    properties: {
      version: { type: 'integer', const: MESSAGE_VERSION },
      observation: { oneOf: forms.map(([name]) => ({ $ref: `#/$defs/${name}` })) },
      seen: { description: 'Who saw the observation, and when. It is outside the observation’s id.', ...seen },
    },
    required: ['version', ...required],
    $defs: Object.fromEntries(forms),
  };
  return `${JSON.stringify(schema, null, 2)}\n`;
}
