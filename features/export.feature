Feature: EXPORT: reading changes nothing
  Export, list, get, open and history only look. Comparisons are made once background work has settled.

  @EXPORT-1 @must @needs.export @needs.history|model
  Rule: An export changes nothing, and is not recorded as a turn
    A Markdown export reassigned the message list of the object that the store had handed out, which may be the live
    one. After an export in each format, the history, the record, the order of the list and the next model request are
    as before.
    Source: https://git.cleverthis.com/cleveragents/cleveragents-core/issues/8465

    Scenario: An exported session is as it was
      Given a session "A" with 2 turns
      And a session "B" with 1 turn
      When "A" is exported in every format
      Then "A" is unchanged

    Scenario: A shutdown after an export saves no change
      Given a session "A" with 2 turns
      And "A" is renamed
      When "A" is exported in every format
      And the implementation restarts
      Then "A" is unchanged

    Scenario: A compacted session is as it was after two exports
      Given a session "A" with 5 turns
      And "A" is compacted
      When "A" is exported in every format
      And "A" is exported in every format
      Then "A" is unchanged

    @since.1.1
    Scenario: An old session is as it was after an export
      Given an old session "A"
      When "A" is exported in every format
      Then "A" is unchanged

  @EXPORT-2 @must @needs.list|get|open|history
  Rule: List, get, open and history change nothing
    Merely resuming a session wrote to its log, which moved its time of last activity. Derived data, such as a title,
    may be written.
    Source: https://github.com/openai/codex/pull/9950

    Scenario: A session that was read is as it was
      Given a session "A" with 2 turns
      And a session "B" with 1 turn
      When "A" is listed, fetched, opened and read
      Then "A" is unchanged

    Scenario: Resuming a session in a new process is not activity
      Given a session "A" with 2 turns
      And a session "B" with 1 turn
      And the implementation restarts
      When "A" is listed, fetched, opened and read
      Then the record of "A" is unchanged

    @since.1.1
    Scenario: An old session that was read is as it was
      Given an old session "A"
      When "A" is listed, fetched, opened and read
      Then the record of "A" is unchanged
      And "A" is unchanged

  @EXPORT-3 @must @needs.scribble @needs.history|model
  Rule: What a read returns does not alias stored state
    A store that hands out its own objects lets any caller rewrite the session by accident.
    Source: https://github.com/microsoft/agent-framework/issues/7140
    Source: https://git.cleverthis.com/cleveragents/cleveragents-core/issues/8465

    Scenario: Changing what was read leaves the session alone
      Given a session "A" with 2 turns
      When what reading "A" returned is scribbled on
      Then "A" is unchanged

  @EXPORT-4 @must @needs.list @needs.get|open|export
  Rule: Reading an unknown id creates nothing
    A lookup that falls back to creating fills the list with sessions that nobody made, one for each typing mistake.
    Source: https://github.com/NousResearch/hermes-agent/issues/74678

    Scenario: The list is the same after an unknown id was read
      Given a session "A" with 1 turn
      When an unknown id is read in every way
      Then the list holds nothing else

  @EXPORT-5 @must @needs.files|damage @needs.durable
  Rule: A damaged session is never made worse by reading it
    A loader that found no valid header "repaired" the file by replacing it, which wiped what could have been rescued.
    A read may fail, and may move what it cannot parse. Lost content is judged, not changed bytes.
    Source: https://github.com/earendil-works/pi/issues/6002
    Source: https://github.com/edspencer/herdctl/pull/429
    Source: https://github.com/can1357/oh-my-pi/issues/9915

    Scenario Outline: Reading a session whose <part> record is torn destroys nothing
      Given a session "A" with 3 turns
      And the <part> record of "A" is torn
      When the damaged "A" is read in every way
      Then what survived the damage to "A" is still stored

      Examples:
        | part  |
        | first |
        | last  |

    Scenario: Reading a damaged session does not erase its title
      Given a session "A" with 2 turns
      And "A" is renamed
      And the first record of "A" is torn
      When the damaged "A" is read in every way
      Then what survived the damage to "A" is still stored

  @EXPORT-6 @must @needs.export @needs.text_formats
  Rule: Exports are complete, at any size and after a compaction
    An export that ends early, or that starts at the last compaction without its summary, is a backup that cannot be
    restored. Two exports of one session hold the same conversation.
    Source: https://github.com/anomalyco/opencode/issues/29330

    Scenario: Two exports hold the whole conversation
      Given a session "A" with 3 turns
      When "A" is exported in every format
      Then the exports of "A" are complete
      And the exports of "A" hold the same conversation

    Scenario: An export goes on past a very long message
      Given a session "A" with 1 turn
      And "A" takes a turn with a great length
      And "A" takes a turn
      When "A" is exported in every format
      Then the exports of "A" are complete

    Scenario: An export after a compaction accounts for every turn
      Given a session "A" with 5 turns
      And "A" is compacted
      And "A" takes a turn
      When "A" is exported in every format
      Then the exports of "A" are complete

    @since.1.1
    Scenario: The exports of an old session hold its conversation, and no other
      Given a session "B" with 1 turn
      And an old session "A"
      When "A" is exported in every format
      Then the exports of "A" are complete
      And the exports of "A" hold the same conversation

  @EXPORT-7 @must @needs.export @needs.import @needs.history|model
  Rule: An import restores the exported conversation
    People move sessions between machines this way. The import may have a new id.
    Source: https://github.com/anomalyco/opencode/issues/15797
    Source: https://github.com/anomalyco/opencode/issues/15588

    Scenario: A conversation with odd text survives the trip to another store
      Given a session "A" with 2 turns
      And "A" takes a turn with line separators
      And "A" is exported in every format
      When the store is replaced by an empty one
      And the export of "A" is imported as "B"
      Then "B" keeps its text

    Scenario: A compacted session is restored after it was deleted
      Given a session "A" with 5 turns
      And "A" is compacted
      And "A" is exported in every format
      When "A" is deleted
      And the export of "A" is imported as "B"
      Then "B" holds its conversation

    @since.1.1
    Scenario: An old session is restored after it was deleted
      Given an old session "A"
      And "A" is exported in every format
      When "A" is deleted
      And the export of "A" is imported as "B"
      Then "B" holds its conversation

  @EXPORT-8 @must @needs.export @needs.import @needs.history|model
  Rule: An import never harms an existing session
    An import that writes under a name that is taken rolls the session back to the day of the export, or doubles it.
    It may be refused, or take a new id.
    Source: https://github.com/earendil-works/pi/issues/8984

    Scenario: Importing an old export twice keeps the turns made since
      Given a session "A" with 2 turns
      And "A" is exported in every format
      And "A" takes a turn
      When the export of "A" is imported as "B"
      And the export of "A" is imported as "C"
      Then "A" holds its conversation
      And "B" holds its conversation

    Scenario: An import beside its original lists no id twice
      Given a session "A" with 1 turn
      And "A" is exported in every format
      When the export of "A" is imported as "B"
      Then every session is listed once
