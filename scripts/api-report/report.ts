import { errorCodes } from './error-codes.ts';
import { publicTypes } from './types.ts';

/** The text of api-report.txt for the checkout at `root`. */
export function apiReport(root, isAnonymous = false) {
  return `${[
    '# The public types and the error codes. `npm run api-report` writes this file.',
    publicTypes(root, isAnonymous),
    '## Error codes',
    errorCodes(root).join('\n'),
  ].join('\n\n')}\n`;
}
