*** Settings ***
Documentation       A call that waits for a person waits longer than its process lives.
Library             sessionspec.Keywords


*** Test Cases ***
A turn is begun, approved and read in three processes
    [Tags]    APPROVE-2    since.1.1
    A session "deploy" with 1 turn
    "deploy" takes a turn that needs 1 approval
    The implementation is killed
    The waiting call of "deploy" is approved
    The implementation restarts
    "deploy" holds its conversation
    "deploy" keeps its tool calls and their results
