// What the server sends. Only tsc reads this file.

/** @typedef {{code: string, message: string, next?: string}} Fault */
/** @typedef {{client?: string, model?: string, agent?: string, task?: string, human?: boolean}} Actor */
/**
 * @typedef {object} Request
 * @property {string} id
 * @property {string} title
 * @property {string} status
 * @property {string} created
 * @property {string} expires
 * @property {Actor} actor
 * @property {boolean} [question]
 * @property {string} [intent]
 * @property {string} [tool]
 * @property {string} [detail]
 * @property {number} [intro_lines] how many lines of the detail are not a diff, even if they look like one
 * @property {string[]} [reasons]
 * @property {string[]} [options]
 * @property {string} [covers] what an "always" would let pass
 * @property {boolean} [always]
 * @property {{name: string}} [propose]
 * @property {string[]} [widen]
 * @property {string} [response]
 * @property {string} [by]
 * @property {string} [ended] why it was withdrawn, or why its "always" is over
 */
/**
 * @typedef {object} Check
 * @property {string} name
 * @property {boolean} passed
 * @property {boolean} [not_run]
 * @property {string} [summary]
 * @property {string} [detail]
 * @property {string} [output]
 * @property {{test?: string, file?: string, line?: number, message: string}[]} [failures]
 */
/**
 * @typedef {object} Intent
 * @property {string} id
 * @property {string} name
 * @property {string} status
 * @property {string[]} owned_scope
 * @property {string[]} [forbidden]
 * @property {string[]} [constraints]
 * @property {{text: string, run?: string}[]} [acceptance_criteria]
 * @property {string} [closed] why it allows no work
 * @property {{name: string, workflow: string, phases: string[], may_write: string}} [phase]
 * @property {{state: string, cause?: string, checks?: Check[], history?: string[], rejection?: {by: string, reason?: string}}} health
 */
/** @typedef {{what: string, file?: string, line?: number, before?: string, after?: string}} Weakening */
/**
 * @typedef {object} Proof
 * @property {boolean} holds
 * @property {boolean} [base_moved]
 * @property {boolean} [reopened]
 * @property {string} time
 * @property {string[]} [changed_since]
 * @property {string} [summary]
 * @property {Check[]} checks
 * @property {{digest: string, files: number}} content
 * @property {{by: string}} [signed_off]
 * @property {Weakening[]} [weakened]
 */
/**
 * @typedef {object} Task
 * @property {string} taskId
 * @property {string} status
 * @property {string} goal
 * @property {string} intent_id
 * @property {string} agent
 * @property {string} created
 * @property {string} [chosen_agent]
 * @property {string} [finished]
 * @property {string} [step]
 * @property {string} [branch]
 * @property {string[]} [advice] that the agent has yet to get
 * @property {string[]} [told]
 * @property {{message: string, percent?: number, at: string, silent?: boolean}} progress
 * @property {{reason: string, text: string, options?: string[], asked: string, answer?: string, approval_id?: string}} [question]
 * @property {{usage?: {usd?: number}}[]} [attempts]
 * @property {Check[]} [checks]
 * @property {{summary: string}} [result]
 * @property {Fault} [error]
 */
/**
 * @typedef {object} Job
 * @property {string} id
 * @property {string} title
 * @property {string} started
 * @property {Actor} actor
 * @property {string} [intent]
 * @property {boolean} [background]
 * @property {string} [check] the one that it is running
 * @property {string} [output]
 * @property {string[]} [warnings]
 */
/** @typedef {{id: string, client: string, state: string, seen: string, intent_id?: string, item?: string, why?: string}} Conversation */
/**
 * @typedef {object} Breach
 * @property {string} path
 * @property {string} command
 * @property {string} time
 * @property {string} group is shared by the files that one command changed
 * @property {string} rule
 * @property {string} stamp changes when the file does
 * @property {string} [intent_id]
 * @property {boolean} [halts]
 * @property {boolean} [restorable]
 */
/**
 * @typedef {object} Workspace
 * @property {string} name
 * @property {boolean} governed
 * @property {string} [mode]
 * @property {number} ledger
 * @property {Request[]} requests
 * @property {Breach[]} breaches
 * @property {Intent[]} intents
 * @property {Task[]} tasks
 * @property {Job[]} jobs
 * @property {Conversation[]} conversations
 * @property {Fault[]} problems
 */
/** @typedef {{verb: string, subject: string, aside?: string, tone: string}} Line */
/** @typedef {{id: string, offset: number, time: string, event: string, intent?: string, lines?: Line[], paths?: string[]}} Entry */
/** @typedef {{records: Entry[], from: number, to: number, reached?: string, also?: string[]}} RecordPage */
/** @typedef {{diff: string, not_kept?: string}} Change */
/** @typedef {{kind: 'tested' | 'not-run' | 'survived', mutants?: string[]}} Mark */

export {};
