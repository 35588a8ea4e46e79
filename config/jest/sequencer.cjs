const { default: Sequencer } = require('@jest/test-sequencer');

/** Test files that take far longer than their size suggests. */
const LONG_TEST_FILES =
  /(-sources|replace-faults|job-crashes|commands|lifecycle|migration|processes|every-tool)\.test\.ts$/;

/** Without cached durations Jest starts the largest files first, and a long one that starts last delays the run. */
module.exports = class LongestFirstSequencer extends Sequencer {
  sort(tests) {
    const getPriority = ({ path }) => Number(LONG_TEST_FILES.test(path));
    return super.sort(tests).toSorted((first, second) => getPriority(second) - getPriority(first));
  }
};
