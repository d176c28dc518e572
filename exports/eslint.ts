export {
  deterministicRules,
  type LintConfig,
} from '../testkit/eslint-preset.ts';
