export {
  deterministicRules,
  deterministicRules as default,
  type LintConfig,
} from './testkit/eslint-preset.ts';
