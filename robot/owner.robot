*** Settings ***
Documentation       Who owns a session is known only to the process that made it.
Library             sessionspec.Keywords


*** Test Cases ***
A session is still its owner's after a crash
    [Tags]    OWNER-1    since.1.1
    A session "mine" with 2 turns
    The implementation is killed
    Another owner tries to open "mine"
    The implementation restarts
    "mine" holds its conversation
