AWSTemplateFormatVersion: "2010-09-09"
Description: Shortline's table, and a policy for each service with only the calls that it makes.

Parameters:
  Namespace:
    Type: String
    Default: shortline
    Description: The services' --namespace, which is the table's name.

Resources:
  Table:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      TableName: { Ref: Namespace }
      BillingMode: PAY_PER_REQUEST
      DeletionProtectionEnabled: true
      PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: true }
      AttributeDefinitions:
        - { AttributeName: pk, AttributeType: S }
        - { AttributeName: sk, AttributeType: S }
        - { AttributeName: code, AttributeType: S }
        - { AttributeName: listed_for, AttributeType: S }
        - { AttributeName: created, AttributeType: S }
      KeySchema:
        - { AttributeName: pk, KeyType: HASH }
        - { AttributeName: sk, KeyType: RANGE }
      GlobalSecondaryIndexes:
        - IndexName: by-code
          KeySchema:
            - { AttributeName: code, KeyType: HASH }
          Projection:
            ProjectionType: INCLUDE
            NonKeyAttributes: [url, created, version, taken_down, takedown_version, format]
        - IndexName: by-owner
          KeySchema:
            - { AttributeName: listed_for, KeyType: HASH }
            - { AttributeName: created, KeyType: RANGE }
          Projection: { ProjectionType: ALL }

  ShortenPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      ManagedPolicyName: { Fn::Sub: "${Namespace}-shorten" }
      Description: A write edge.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: ["dynamodb:GetItem", "dynamodb:PutItem"]
            Resource: { Fn::Sub: "${Table.Arn}" }

  WriterPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      ManagedPolicyName: { Fn::Sub: "${Namespace}-writer" }
      Description: A writer.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: ["dynamodb:GetItem", "dynamodb:PutItem"]
            Resource: { Fn::Sub: "${Table.Arn}" }

  FollowPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      ManagedPolicyName: { Fn::Sub: "${Namespace}-follow" }
      Description: A read edge.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: ["dynamodb:GetItem"]
            Resource: { Fn::Sub: "${Table.Arn}" }
          - Effect: Allow
            Action: ["dynamodb:Query"]
            Resource: { Fn::Sub: "${Table.Arn}/index/by-code" }

  ManagePolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      ManagedPolicyName: { Fn::Sub: "${Namespace}-manage" }
      Description: The keyed API.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: ["dynamodb:GetItem", "dynamodb:PutItem", "dynamodb:Scan"]
            Resource: { Fn::Sub: "${Table.Arn}" }
          - Effect: Allow
            Action: ["dynamodb:Query"]
            Resource: { Fn::Sub: "${Table.Arn}/index/by-owner" }

  SetupPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      ManagedPolicyName: { Fn::Sub: "${Namespace}-setup" }
      Description: The commands setup and replay, on the table of this stack.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: ["dynamodb:DescribeTable", "dynamodb:GetItem", "dynamodb:PutItem", "dynamodb:Scan"]
            Resource: { Fn::Sub: "${Table.Arn}" }
          - Effect: Allow
            Action: ["dynamodb:Query"]
            Resource: { Fn::Sub: "${Table.Arn}/index/by-owner" }
