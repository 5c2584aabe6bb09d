@since.1.1
Feature: OWNER: a session is its owner's alone
  Another owner may be turned away, or may have a session of their own under the same id or key.

  @OWNER-1 @must @needs.owners @needs.history|model
  Rule: Another owner cannot list, read, take over or delete a session
    Requires: An operation of another owner MUST NOT list a session, show any of its conversation, change it or delete
    it, under its key or any id that it has had. That holds for a fork, a branch and a child of the session too.
    Allows: The other owner may be turned away, or get a session of their own under the same id or key.
    Reason: One route checked the owner and the next did not, so whoever knew an id could read the session and write to
    it.
    Source: https://github.com/odysseus-dev/odysseus/issues/1616

    Scenario Outline: Another owner tries to <attempt> it
      Given a session "A" with 2 turns
      When another owner tries to <attempt> "A"
      Then "A" holds its conversation

      Examples:
        | attempt           |
        | list              |
        | fetch             |
        | open              |
        | export            |
        | delete            |
        | send to           |
        | create the id of  |
        | create the key of |

    Scenario: Another owner tries to open it after a compaction, by every id that it has had
      Given a session "A" with 5 turns
      And "A" is compacted
      When another owner tries to open "A"
      Then "A" holds its conversation

    Scenario Outline: A <offspring> stays with the owner of its parent
      Then a <offspring> of another owner's session is listed for nobody else

      Examples:
        | offspring |
        | fork      |
        | branch    |
        | child     |

    Scenario: Two owners have nearly the same name
      Then an owner with nearly the name of another gets nothing of theirs
